package seal

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func keyAt(t *testing.T, path string) Key {
	if err := EnsureKey(path); err != nil {
		t.Error(err)
	}
	key, err := ReadKey(path)
	if err != nil {
		t.Error(err)
	}
	return key
}

func TestOnlyTheSameKeyAndPurposeOpenAnUnchangedMessage(t *testing.T) {
	key, other := keyAt(t, filepath.Join(t.TempDir(), "key")), keyAt(t, filepath.Join(t.TempDir(), "key"))
	text := []byte("python3 sim.py")
	message := key.Seal("run 1", text)
	if got, err := key.Open("run 1", message); err != nil || !bytes.Equal(got, text) || bytes.Contains(message, text) {
		t.Fatalf("%q opens as %q, %v", message, got, err)
	}
	refused := func(what string, key Key, purpose string, message []byte) {
		if _, err := key.Open(purpose, message); err == nil {
			t.Error("opened", what)
		}
	}
	refused("with another key", other, "run 1", message)
	refused("for another purpose", key, "run 2", message)
	refused("as the reply to an equal message", key, ReplyTo(key.Seal("run 1", text)), key.Seal(ReplyTo(message), text))
	for i := range message {
		changed := bytes.Clone(message)
		changed[i] ^= 1
		refused("a changed message", key, "run 1", changed)
		refused("a short message", key, "run 1", message[:i])
	}
	if key.ID() == other.ID() {
		t.Error("two keys have one ID")
	}
}

func TestWorkersThatStartTogetherMakeOneKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "key")
	var ids [16]string
	var starting sync.WaitGroup
	for i := range ids {
		starting.Go(func() { ids[i] = keyAt(t, path).ID() })
	}
	starting.Wait()
	if files, _ := os.ReadDir(filepath.Dir(path)); strings.Repeat(ids[0], len(ids)) != strings.Join(ids[:], "") || len(files) != 1 {
		t.Errorf("IDs %v, files %v", ids, files)
	}
}

func TestKeyFilesAreChecked(t *testing.T) {
	read := func(text string, mode os.FileMode) (Key, error) {
		path := filepath.Join(t.TempDir(), "key")
		if os.WriteFile(path, []byte(text), mode) != nil || os.Chmod(path, mode) != nil {
			t.Fatal("cannot write", path)
		}
		return ReadKey(path)
	}
	secret := strings.Repeat("ab", 16)
	plain, _ := read(secret, 0o400)
	if pasted, err := read(" "+secret+"\r\n", 0o600); err != nil || pasted.ID() != plain.ID() {
		t.Errorf("a pasted key differs: %v", err)
	}
	if _, err := read(secret, 0o640); err == nil || !strings.Contains(err.Error(), "chmod 600") {
		t.Errorf("a readable key: %v", err)
	}
	if _, err := read("\n", 0o600); err == nil || !strings.Contains(err.Error(), "is not a key") {
		t.Errorf("an empty key: %v", err)
	}
}
