package engine

import (
	"bufio"
	"fmt"
	"io"

	"github.com/quern-tui/quern/engine/internal/bytejson"
	"github.com/quern-tui/quern/engine/printable"
)

// Keep makes a task, or one unit of it, resumable. It loads state from the
// last checkpoint, if that has the same version, and from then on saves it as
// JSON inside w.Yield: every few seconds, and on pause and stop. So state must
// say where to go on from whenever Yield is called. A type that JSON would not
// bring back as it was, such as one with an unexported field, is refused.
func Keep[S any](w *Worker, version int, state *S) error {
	err := bytejson.Check[S]()
	if bytejson.Encode(state, &err); err != nil {
		return fmt.Errorf("keeping the task's state: %w", err)
	}
	if _, err := w.Resume(version, func(from io.Reader) error {
		encoded, err := io.ReadAll(from)
		bytejson.Decode(encoded, state, &err)
		return err
	}); err != nil {
		return err
	}
	w.keep = func() offer {
		// The task may change state on its way out, so it is encoded now.
		encoded, err := bytejson.Marshal(state)
		return w.newOffer(version, func(to io.Writer) error {
			if err != nil {
				return err
			}
			_, err := to.Write(encoded)
			return err
		})
	}
	return nil
}

// Offer is [Keep] for state that is too large for JSON. Call it, from the
// Worker that Run or Compute was given, wherever the state is whole. It is
// cheap unless a checkpoint is due; then it calls write, without a core.
//
// Once the job is told to stop, Offer returns [ErrStopped] and calls write
// after Run has returned, so the task must leave the state as it is. Offering
// after some other call has returned ErrStopped is a good way to lose nothing.
func (w *Worker) Offer(version int, write func(io.Writer) error) error {
	if !w.wantsOffer() {
		return nil
	}
	return w.submitOffer(w.newOffer(version, write))
}

// Resume calls read with what was last offered under the same version, and
// reports whether it did. If not, the task or unit must start from its
// beginning. A long read should Yield.
func (w *Worker) Resume(version int, read func(io.Reader) error) (resumed bool, err error) {
	offered := w.scope.Offered()
	if offered == nil {
		return false, nil
	}
	if offered.Version == version {
		w.runWithoutCore()
		blob, err := w.run.files.OpenBlob(offered.Blob)
		if err == nil {
			defer blob.Close()
			if err := read(bufio.NewReaderSize(blob, blobChunk)); err != nil {
				return false, fmt.Errorf("reading the checkpoint: %w", err)
			}
			return true, nil
		}
		w.Log("starting this part again: " + printable.Text(err.Error()))
	}
	w.scope.SetOffered(nil)
	w.scope.SetProgress(0)
	if w.scope == w.run.root {
		w.run.forgetCheckpoint()
		return false, stoppedIfEnded(w.run.ctx, w.run.out.Rewind(w.run.ctx))
	}
	return false, nil
}
