package output

import (
	"context"
	"io"
	"os"
	"path/filepath"
)

// A spooledStream gets an attempt's output only once no other attempt will follow,
// since a stream cannot take anything back. Until then the output is a part in
// the job's directory, and that of a failed attempt stays there.
type spooledStream struct {
	*stream
	target Target
	parts  []string // of earlier attempts
	spool  *os.File // nil in the last attempt, and once it is released
}

func spool(s *stream, t Target) Sink {
	dir, err := t.PartsDir()
	if err != nil {
		// A failing store stops no job. If this attempt writes, openStream refuses the next.
		return s
	}
	parts, next := t.parts(filepath.Join(dir, "output"))
	h := &spooledStream{stream: s, target: t, parts: parts}
	if !t.LastAttempt {
		h.spool, _ = os.OpenFile(next, os.O_RDWR|os.O_CREATE|os.O_EXCL, privateMode) // as above
	}
	return h
}

func (h *spooledStream) Write(p []byte) (int, error) {
	if h.spool == nil {
		return h.stream.Write(p)
	}
	return h.spool.Write(p)
}

func (h *spooledStream) Release() error {
	if h.spool == nil {
		return nil
	}
	if _, err := h.spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if _, err := io.Copy(h.stream, h.spool); err != nil {
		return err
	}
	h.dropSpool()
	return nil
}

func (h *spooledStream) dropSpool() {
	h.spool.Close()
	_ = os.Remove(h.spool.Name()) // or it goes with the job
	h.spool = nil
}

// keepsSpoolFile reports whether the spool holds output that no other attempt would write.
func (h *spooledStream) keepsSpoolFile() bool {
	info, err := h.spool.Stat()
	return err == nil && info.Size() > 0 && h.target.Kind == Unrepeatable
}

func (h *spooledStream) Parts(context.Context, bool) []string {
	if h.keepsSpoolFile() {
		return append(h.parts, h.spool.Name())
	}
	return h.parts
}

func (h *spooledStream) Close() error {
	if h.keepsSpoolFile() {
		h.spool.Close()
	} else if h.spool != nil {
		h.dropSpool()
	}
	return h.stream.Close()
}
