package format

import (
	"math"
	"testing"
	"time"
)

func TestFormatsReadAsPeopleWriteThem(t *testing.T) {
	now := time.Date(2027, 3, 9, 15, 0, 0, 0, time.UTC)
	for _, test := range [][2]string{
		{Digits("999"), "999"},
		{Digits("-123456"), "-123,456"},
		{Digits("18446744073709551615"), "18,446,744,073,709,551,615"},
		{Digits("004217"), "004217"},
		{Digits("1234.5"), "1234.5"},
		{Percent(0.472), "47.2%"},
		{Percent(0.29), "29.0%"},
		{Percent(math.Nextafter(1, 0)), "99.9%"},
		{Percent(1), "100%"},
		{Clock(59999 * time.Millisecond), "0:59"},
		{Clock(3723 * time.Second), "1:02:03"},
		{Clock(76 * time.Hour), "3d 04h"},
		{Countdown(time.Millisecond), "0:01"},
		{Countdown(24 * time.Second), "0:24"},
		{Duration(12 * time.Millisecond), "12 ms"},
		{Duration(59990 * time.Millisecond), "59.9 s"},
		{Duration(62 * time.Second), "1:02"},
		{Ago(-time.Second), "just now"},
		{Ago(150 * time.Second), "2 min ago"},
		{When(now.Add(-time.Hour), now), "14:00"},
		{When(now.AddDate(0, 0, -1), now), "Mar 8 15:00"},
		{When(now.AddDate(-1, 0, 0), now), "2026-03-09"},
		{Rate(22.4e9, ""), "22 G/s"},
		{Rate(999.6e3, "B"), "1.0 MB/s"},
		{Rate(9.97, ""), "10/s"},
		{Rate(310e3, "states"), "310 k states/s"},
		{Quantity(0, "B"), "0 B"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}
