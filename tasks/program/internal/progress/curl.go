package progress

import (
	"bytes"
)

// curlMeter returns the percentage in a row of curl's table, which has no percent sign:
//
//	26 12.5M   26 3392k    0     0  1835k      0  0:00:06  0:00:01  0:00:05 1834k
func curlMeter(line []byte, inPlace bool) (percent float64, is bool) {
	if !inPlace || len(line) < 70 || len(line) > 80 || bytes.Count(line, []byte(":")) < 4 {
		return 0, false
	}
	columns := bytes.Fields(line)
	if len(columns) != 12 || string(columns[1]) == "0" || !bytes.Contains(columns[9], []byte(":")) { // the size is 0 if it is unknown
		return 0, false
	}
	percent, is = parseNumber(columns[0])
	return percent, is && percent <= 100
}
