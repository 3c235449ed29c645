// Package prerequisite follows the links between jobs and the jobs that they come after.
package prerequisite

// Walk visits the jobs that start when roots do, each once: the roots, their
// prerequisites, the jobs that failed for want of any of these, and so on.
//
// include is asked about each job that is not a root, with whether it was
// reached as a prerequisite. A job that it refuses leads nowhere.
func Walk[J comparable](roots []J, prerequisites, blocked func(J) []J, include func(job J, asPrerequisite bool) bool) []J {
	var found []J
	seen := make(map[J]bool, len(roots))
	add := func(job J) {
		seen[job] = true
		found = append(found, job)
	}
	for _, job := range roots {
		if !seen[job] {
			add(job)
		}
	}
	for next := 0; next < len(found); next++ { //nolint:intrange // it grows
		for _, job := range prerequisites(found[next]) {
			if !seen[job] && include(job, true) {
				add(job)
			}
		}
		for _, job := range blocked(found[next]) {
			if !seen[job] && include(job, false) {
				add(job)
			}
		}
	}
	return found
}
