package engine

// A Report is what a task has found so far. Until the job is done it must
// cover an unbroken prefix of the work, and its Summary must say which.
// The task must not change a Report's slices after handing it over.
type Report struct {
	// Summary is one short line: "455,052,511 primes", or for a partial result
	// "18,263 primes through 2.1e5".
	Summary string `json:"summary,omitempty"`
	// Values are the named results.
	Values Values `json:"values,omitempty"`

	// Step is a few characters on where the task is, such as "n = 27".
	// A row shows it in place of the rate.
	Step string `json:"step,omitempty"`
	// Unit is what [Worker.Count] counts, such as "B" or "states"; empty for plain numbers.
	Unit string `json:"unit,omitempty"`

	// Table, Shapes and Preview are drawn in the job's detail.
	Table Table `json:"table,omitzero"`
	// Shapes are small pictures: rows of '#' and '.' joined by '/'.
	Shapes []string `json:"shapes,omitempty"`
	// Preview is the start of a text.
	Preview string `json:"preview,omitempty"`
	// Items is set by a job of many items.
	Items *Items `json:"items,omitempty"`
	// Tail is the log's unfinished last line, in the form of [Worker.Log].
	Tail string `json:"-"`
	// Hint is advice for the user.
	Hint string `json:"-"`
}

// A Table is rows of cells under a header. Cells that are whole numbers are
// plain digits; whoever shows them adds separators.
type Table struct {
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
}
