package article

import (
	"encoding/binary"
	"math/bits"
)

// A wordCounter counts runs of bytes between ASCII white space in clean text.
type wordCounter struct {
	words  int
	inWord uint64 // 0x80 or 0
}

func (w *wordCounter) add(text []byte) {
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		visible := word&highs | atLeast(word, '!')
		w.words += bits.OnesCount64(visible &^ (visible<<8 | w.inWord))
		w.inWord = visible >> 56
	}
	for _, c := range text {
		if c <= ' ' {
			w.inWord = 0
		} else if w.inWord == 0 {
			w.words, w.inWord = w.words+1, 0x80
		}
	}
}
