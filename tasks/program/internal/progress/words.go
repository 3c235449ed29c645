package progress

import (
	"bytes"
	"strings"
)

func isProgress(word string) bool {
	switch word {
	case "progress", "done", "complete", "completed", "finished", "processed":
		return true
	}
	return false
}

// isRound reports whether word names a long part of some work, which is announced as it begins.
func isRound(word string) bool {
	switch word {
	case "epoch", "fold", "trial", "round", "stage", "phase", "run", "seed":
		return true
	}
	return false
}

// isBatch reports whether word names a short part, of which a round has many.
func isBatch(word string) bool {
	switch word {
	case "step", "iter", "iteration", "batch":
		return true
	}
	return false
}

// isStep reports whether word names a part of some work.
func isStep(word string) bool {
	switch word {
	case "chunk", "item", "file", "frame", "task", "job", "part", "generation", "episode", "shard":
		return true
	}
	return isRound(word) || isBatch(word)
}

// isActivity reports whether word is one like "downloading".
func isActivity(word string) bool {
	switch word {
	case "warning", "using", "string", "rating", "setting", "meeting", "morning", "evening", "during", "starting", "saving",
		"trying", "retrying":
		return false
	}
	return len(word) > len("doing") && strings.HasSuffix(word, "ing")
}

// isMeasure reports whether word names something other than progress that is given as a share.
func isMeasure(word string) bool {
	switch word {
	case "accuracy", "acc", "loss", "error", "err", "precision", "recall", "score", "rate", "ratio", "coverage", "confidence",
		"correct", "passing", "failing", "missing", "remaining", "left", "cpu", "gpu", "mem", "memory", "ram", "disk",
		"usage", "used", "free", "load", "util", "utilization", "battery", "humidity", "volume", "date",
		"top", "f", "auc", "map", "iou", "miou", "wer", "cer", "bleu", "best", "hit", "hits", "win", "success", "sparsity", "dropout", "threshold", "mfu":
		return true
	}
	return false
}

// isCounter reports whether a value's name is that of a counter, a size or a unit, which is not worth a chart.
func isCounter(name string) bool {
	word := strings.ToLower(name[strings.LastIndexByte(name, ' ')+1:])
	switch word {
	case "current", "total", "i", "it", "elapsed", "eta", "pid", "id", "params", "kib", "mib", "gib":
		return true
	}
	return isStep(word) || isStep(strings.TrimSuffix(word, "s")) || isProgress(word)
}

// isWhole reports whether a bar's title says that it stands for all the others.
func isWhole(title string) bool {
	first, _, _ := strings.Cut(strings.ToLower(title), " ")
	return first == "total" || first == "overall" || first == "all"
}

// isEpochs reports whether a bar's title says that it counts the epochs.
func isEpochs(title string) bool {
	return strings.EqualFold(title, "epoch") || strings.EqualFold(title, "epochs")
}

// statesResult reports whether a line gives what a round has achieved, and so comes at its end.
func statesResult(line []byte) bool {
	for _, word := range bytes.FieldsFunc(bytes.ToLower(line), func(r rune) bool { return r < 'a' || r > 'z' }) {
		switch string(word) {
		case "best": // what follows is from earlier rounds
			return false
		case "loss", "acc", "accuracy", "score", "error", "reward", "done", "completed", "finished", "took":
			return true
		}
	}
	return false
}

// isSideTask reports whether a line is a well-known program's progress in something other than its main work.
func isSideTask(line []byte) bool {
	for _, prefix := range []string{
		"remote: ", "Counting objects", "Compressing objects", "Resolving deltas", // git
		"Sanity Checking", "Loading checkpoint shards", "Loading weights", // Lightning and Transformers
		"Compress: ", "Decompress: ", // zstd's number of the file that it has begun
	} {
		if len(line) >= len(prefix) && string(line[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}
