// Package seal encrypts and authenticates messages with a key that machines
// share as a private file.
package seal

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	minKeySize, maxKeySize = 16, 4 << 10
	saltSize               = 32
)

// ErrNotAuthentic is the error for a message that another key sealed, that was
// sealed for another purpose, or that has been changed.
var ErrNotAuthentic = errors.New("the message is not authentic")

// A Key seals and opens messages.
type Key struct{ secret []byte }

// ReadKey reads a key file: any bytes, without the white space around them.
func ReadKey(path string) (Key, error) {
	file, err := os.Open(path)
	if err != nil {
		return Key{}, fmt.Errorf("reading the key: %w", err)
	}
	defer file.Close()
	info, statErr := file.Stat()
	text, err := io.ReadAll(io.LimitReader(file, maxKeySize+1))
	switch secret := bytes.TrimSpace(text); {
	case statErr != nil || err != nil:
		return Key{}, fmt.Errorf("reading the key: %w", cmp.Or(statErr, err))
	case info.Mode().Perm()&0o077 != 0:
		return Key{}, fmt.Errorf("other users have access to the key %s, and so could run programs as you; replace it, or run: chmod 600 %[1]s", path)
	case len(secret) < minKeySize || len(text) > maxKeySize:
		return Key{}, fmt.Errorf("%s is not a key, which has from %d to %d bytes", path, minKeySize, maxKeySize)
	default:
		return Key{secret}, nil
	}
}

// EnsureKey makes a random key file at path, unless there is one. Of several
// processes that do so at once, all end up with the same key.
func EnsureKey(path string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return nil // ReadKey tells of any other error
	}
	if err := createKey(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("making the key: %w", err)
	}
	return nil
}

func createKey(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".key-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = fmt.Fprintf(file, "%x\n", randomBytes(32))
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Link(file.Name(), path) // unlike a rename, this cannot replace another's key
}

func randomBytes(n int) []byte {
	random := make([]byte, n)
	_, _ = rand.Read(random) // it never fails
	return random
}

// ID tells keys apart, and does not reveal them.
func (k Key) ID() string { return hex.EncodeToString(k.derive(nil, "key ID")[:8]) }

// Seal returns a message that only Open, with the same key and purpose, can read.
//
// It is a random salt, and then the plaintext under AES-256-GCM with a key that
// HKDF-SHA256 derives from the salt and the purpose. Each derived key is used
// once, so the nonce can be zero, and there is no limit to the number of messages.
func (k Key) Seal(purpose string, plaintext []byte) []byte {
	salt := randomBytes(saltSize)
	gcm := k.cipher(salt, purpose)
	return gcm.Seal(salt, make([]byte, gcm.NonceSize()), plaintext, nil)
}

// Open returns the plaintext of a sealed message, or [ErrNotAuthentic].
func (k Key) Open(purpose string, message []byte) ([]byte, error) {
	if len(message) < saltSize {
		return nil, ErrNotAuthentic
	}
	gcm := k.cipher(message[:saltSize], purpose)
	plaintext, err := gcm.Open(nil, make([]byte, gcm.NonceSize()), message[saltSize:], nil)
	if err != nil {
		return nil, ErrNotAuthentic
	}
	return plaintext, nil
}

// ReplyTo returns the purpose of a reply to a message that was sealed or opened.
// A reply with that purpose cannot pass for the reply to any other message.
func ReplyTo(message []byte) string { return "reply to " + string(message[:saltSize]) }

// The calls below fail only for sizes other than the ones that they are given.

func (k Key) derive(salt []byte, purpose string) []byte {
	derived, _ := hkdf.Key(sha256.New, k.secret, salt, "quern "+purpose, 32)
	return derived
}

func (k Key) cipher(salt []byte, purpose string) cipher.AEAD {
	block, _ := aes.NewCipher(k.derive(salt, purpose))
	gcm, _ := cipher.NewGCM(block)
	return gcm
}
