// Package attach connects a person's terminal to that of a running job, over
// the socket that [engine.Report] names.
//
// The job sends its output as it is. The person sends messages: a kind, a
// two-byte length, and then keys or a size.
package attach

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"net"
	"slices"

	"github.com/quern-tui/quern/engine/socket"
)

// The kinds of message.
const (
	keysMessage = 'k'
	sizeMessage = 's'
)

// A Size is that of a terminal. The zero Size is the job's own.
type Size struct{ Rows, Columns uint16 }

// A Conn is the person's side. Reading gives the job's output, and io.EOF when
// the job's program has ended. Its methods may be called from different goroutines.
type Conn struct{ conn net.Conn }

// Dial attaches a terminal of that size to the job that listens at path.
func Dial(path string, size Size) (*Conn, error) {
	conn, err := socket.Dial(path)
	if err != nil {
		return nil, err
	}
	c := &Conn{conn}
	if err := c.Resize(size); err != nil {
		conn.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) Read(output []byte) (int, error) { return c.conn.Read(output) }

// Write types keys.
func (c *Conn) Write(keys []byte) (n int, err error) {
	for piece := range slices.Chunk(keys, math.MaxUint16) {
		if err := c.send(keysMessage, piece); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

// Resize gives the job's terminal that size, until this one leaves.
func (c *Conn) Resize(size Size) error {
	return c.send(sizeMessage, binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, size.Rows), size.Columns))
}

// Close leaves the job running.
func (c *Conn) Close() error { return c.conn.Close() }

func (c *Conn) send(kind byte, body []byte) error {
	_, err := c.conn.Write(append(binary.BigEndian.AppendUint16([]byte{kind}, uint16(len(body))), body...))
	return err
}

// receive acts on messages until they end.
func receive(conn net.Conn, terminal Terminal) {
	messages := bufio.NewReader(conn)
	for {
		var head [3]byte
		if _, err := io.ReadFull(messages, head[:]); err != nil {
			return
		}
		body := make([]byte, binary.BigEndian.Uint16(head[1:]))
		if _, err := io.ReadFull(messages, body); err != nil {
			return
		}
		switch {
		case head[0] == keysMessage:
			_, _ = terminal.Write(body) // it fails only once the program has ended
		case head[0] == sizeMessage && len(body) == 4:
			terminal.Resize(Size{binary.BigEndian.Uint16(body), binary.BigEndian.Uint16(body[2:])})
		}
	}
}
