package manager

import (
	"testing"
	"time"
)

func TestAJobThatEndsWhileItsProcessIsBeingReachedIsLookedUpWithoutARest(t *testing.T) {
	tracker := &tracker{selection: selection{whileAlive: true}, polling: true}
	scanner := tracker.startScanner()
	defer scanner.close()
	scanner.finished(scanResult{took: time.Second}, true)
	earliestScan := scanner.earliestScan
	tracker.handleMessage(linkMessage{link: &link{}, opened: true}, scanner)
	if !scanner.due.Before(earliestScan) {
		t.Errorf("the next scan is due in %v", time.Until(scanner.due))
	}
}
