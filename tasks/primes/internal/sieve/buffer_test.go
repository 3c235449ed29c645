package sieve

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestReleasedMemoryIsReusedUntilItsTimeIsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b buffer
		defer b.unmapSpare()
		// reused reserves n bytes, marks them, releases them, and reports whether they had the mark.
		reused := func(n uint64) bool {
			memory, err := b.reserve(n, neverStop)
			if err != nil {
				t.Fatal(err)
			}
			defer b.release()
			marked := memory[1] == 1
			memory[1], memory[n-1] = 1, 1
			return marked
		}
		const n = 2 * sectionBytes
		if reused(n) || !reused(n) || !reused(n/4) {
			t.Error("memory that had just been released was not reused")
		}
		if reused(2 * n) {
			t.Error("memory that was too short was reused")
		}
		time.Sleep(reuseTime)
		if synctest.Wait(); b.spare.Load() != nil || reused(n) {
			t.Error("released memory was kept")
		}
	})
}
