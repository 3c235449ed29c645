package progress

import (
	"bytes"
	"math"
	"slices"
)

// bareEpoch is an epoch that was printed without a total. Its total is infinite unless the command gives one.
func bareEpoch(number float64) ratio {
	return ratio{done: number, total: math.Inf(1), label: "epoch", step: "?", bare: true}
}

// findBareEpoch finds the number of an epoch that is given without a total, as in "Epoch 3" or "Epoch: [3]".
func findBareEpoch(text []byte) (number float64, before, after []byte, found bool) {
	at := bytes.Index(text, []byte("poch"))
	if at < 0 {
		at = bytes.Index(text, []byte("POCH"))
	}
	if at < 1 || text[at-1]|0x20 != 'e' || at > 1 && (isLetter(text[at-2]) || text[at-2] == '_') {
		return 0, nil, nil, false
	}
	digits := bytes.TrimLeft(text[at+len("poch"):], " :=#[")
	number, after = cutNumber(digits)
	_, hasTotal := cutDivider(bytes.TrimLeft(after, " "))
	return number, text[:at-1], after, len(after) < len(digits) && !hasTotal && number == float64(int(number))
}

// announcedEpoch returns the number in a heading such as "--- Epoch 3 ---" or "INFO Starting epoch 3".
func announcedEpoch(line []byte) (number float64, found bool) {
	number, before, after, found := findBareEpoch(line)
	if !found || slices.ContainsFunc(after, isLetter) {
		return 0, false
	}
	switch (figure{before: before}).label() {
	case "", "info", "starting", "start", "begin", "training", "train":
		return number, true
	}
	return 0, false
}

// lastEpochIsTotal reports whether epochs that count from zero go up to their total itself, as in "Epoch 0/24".
// The command may say so. Lightning's do, and its bars have a bullet. Otherwise a total just below a round number suggests it.
func lastEpochIsTotal(total float64, line []byte, command []string) bool {
	if epochs := epochsOption(command); epochs == total || epochs == total+1 {
		return epochs > total
	}
	return int(total+1)%5 == 0 && total > 4 || bytes.Contains(line, []byte("━")) && bytes.Contains(line, []byte(" • "))
}
