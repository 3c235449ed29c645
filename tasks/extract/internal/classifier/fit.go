package classifier

// An Example is a page whose main text is known.
type Example struct {
	*Page
	// Site is the same for pages that may share a template.
	Site  string
	Genre Genre
	// Labels are the share of each block that is main text, and Weights the cost of misjudging it.
	Labels, Weights []float32
}

const folds = 4

func (e *Example) fold() int { return int(Word([]byte(e.Site)) >> 8 % folds) }

func always() bool { return true }

// Fit returns a model, which depends on nothing but the examples. Each stage
// learns from what the stage before says of sites that it has not seen, as it
// will be in use. The predictions that Fit returns for the examples are made so too.
func Fit(examples []Example) (*Model, []Prediction) {
	m := &Model{words: fitWords(outside(examples, -1)), genres: fitGenres(outside(examples, -1))}
	rows, predictions := make([][][]float32, len(examples)), make([]Prediction, len(examples))
	for fold := range folds {
		words, genres := fitWords(outside(examples, fold)), fitGenres(outside(examples, fold))
		for i, e := range examples {
			if e.fold() == fold {
				predictions[i].Genres = genres.chances(e.Page)
				rows[i] = withWordScores(e.Page, words, predictions[i].Genres, always)
			}
		}
	}
	var chances [][]float32
	m.first, chances = fitStage(examples, rows, firstTrees)
	for i, e := range examples {
		addContext(e.Page, rows[i], chances[i], always)
	}
	m.second, chances = fitStage(examples, rows, secondTrees)
	for i := range predictions {
		predictions[i].Blocks = chances[i]
	}
	return m, predictions
}

// outside returns the examples that are not in a fold.
func outside(all []Example, fold int) (examples []*Example) {
	for i := range all {
		if all[i].fold() != fold {
			examples = append(examples, &all[i])
		}
	}
	return examples
}

// fitStage returns a forest for all the examples, and the chances from forests that each lack a fold.
func fitStage(examples []Example, rows [][][]float32, trees int) (forest, [][]float32) {
	table := newTable(examples, rows)
	chances := make([][]float32, len(examples))
	for fold := range folds {
		f := table.fitForest(fold, trees)
		for i := range examples {
			if examples[i].fold() == fold {
				chances[i] = f.chances(rows[i], always)
			}
		}
	}
	return table.fitForest(-1, trees), chances
}
