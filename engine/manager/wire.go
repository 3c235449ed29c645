package manager

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
)

// A wire is one end of a connection.
type wire struct {
	conn    *net.UnixConn
	reader  *bufio.Reader
	decoder *gob.Decoder
	pid     int        // of the server, once it has greeted
	files   []*os.File // that have arrived and are not taken; the reader's

	sendMu  sync.Mutex
	writer  *bufio.Writer
	encoder *gob.Encoder
	attach  *os.File // to go with the next write
}

func newWire(conn *net.UnixConn) *wire {
	w := &wire{conn: conn}
	w.reader, w.writer = bufio.NewReader(w), bufio.NewWriter(w)
	w.decoder, w.encoder = gob.NewDecoder(w.reader), gob.NewEncoder(w.writer)
	return w
}

func (w *wire) Read(p []byte) (int, error) {
	var control [64]byte
	n, controlSize, _, _, err := w.conn.ReadMsgUnix(p, control[:])
	messages, _ := syscall.ParseSocketControlMessage(control[:max(controlSize, 0)])
	for _, message := range messages {
		descriptors, _ := syscall.ParseUnixRights(&message)
		for _, fd := range descriptors {
			w.files = append(w.files, os.NewFile(uintptr(fd), "standard input"))
		}
	}
	return max(n, 0), err
}

func (w *wire) Write(p []byte) (int, error) {
	if w.attach == nil {
		return w.conn.Write(p)
	}
	rights := syscall.UnixRights(int(w.attach.Fd()))
	w.attach = nil
	if _, _, err := w.conn.WriteMsgUnix(p[:1], rights, nil); err != nil {
		return 0, err
	}
	n, err := w.conn.Write(p[1:])
	return n + 1, err
}

// send writes a header, with a file if it is not nil, and then a body if that is not.
func send[Body any](w *wire, h header, body *Body, file *os.File) error {
	w.sendMu.Lock()
	defer w.sendMu.Unlock()
	w.attach = file
	err := w.encoder.Encode(h)
	if err == nil && body != nil {
		err = w.encoder.Encode(body)
	}
	if err == nil {
		err = w.writer.Flush()
	}
	if err != nil {
		w.conn.Close() // the stream cannot go on after a part of a message
	}
	return err
}

func (w *wire) greet() error {
	_, err := fmt.Fprintln(w.conn, greeting, protocolVersion, os.Getpid())
	return err
}

var errOtherVersion = errors.New("it is of another release, which this one cannot talk to")

// awaitGreeting closes the connection if it fails, or if ctx ends first.
func (w *wire) awaitGreeting(ctx context.Context) error {
	stop := context.AfterFunc(ctx, func() { w.conn.Close() })
	line, err := w.reader.ReadString('\n')
	var word string
	var version int
	if !stop() {
		err = ctx.Err()
	} else if _, _ = fmt.Sscan(line, &word, &version, &w.pid); err == nil && (word != greeting || version != protocolVersion) {
		err = errOtherVersion
	}
	if err != nil {
		w.conn.Close()
	}
	return err
}
