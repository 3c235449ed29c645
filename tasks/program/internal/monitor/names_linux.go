package monitor

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/tasks/program/internal/commandline"
)

// maxNeighbours is how many entries of a directory are compared with a file's name.
const maxNeighbours = 1000

// A fileID tells a file from every other.
type fileID struct{ device, inode uint64 }

func idOf(info *unix.Stat_t) fileID { return fileID{info.Dev, info.Ino} }

func isRegular(info *unix.Stat_t) bool   { return info.Mode&unix.S_IFMT == unix.S_IFREG }
func isDirectory(info *unix.Stat_t) bool { return info.Mode&unix.S_IFMT == unix.S_IFDIR }

// namedPaths are the files and directories that some words mention.
type namedPaths struct {
	files       map[fileID]*namedFile
	directories []string
}

// resolve looks up words in dir. Files belong together if they stand side by
// side, follow the same word, or have the same extension. It numbers their sets from next.
func resolve(dir string, words []string, next *int) namedPaths {
	n := namedPaths{files: map[fileID]*namedFile{}}
	sets := map[string]*fileSet{}
	var beside *fileSet
	places := commandline.Places(words)
	for i := 1; i < len(words); i++ {
		before, role := beside, words[i-1]
		if strings.HasPrefix(words[i], "-") {
			before = nil
			role, _, _ = strings.Cut(words[i], "=")
		}
		if beside = nil; words[i-1] == ">" || words[i-1] == "-o" || isScript(words[i]) || readsNoFiles(places[i].Program) {
			continue
		}
		for _, path := range expand(dir, words[i]) {
			var info unix.Stat_t
			if unix.Stat(path, &info) != nil {
				continue
			}
			if earlier := n.files[idOf(&info)]; earlier != nil {
				if beside = before; earlier.set == before && readsEachOperand(places[i].Program) {
					before.files, before.repeats = append(before.files, earlier), true
				} else if places[i].Program != "mv" {
					earlier.reread = true
				}
				continue
			}
			if isDirectory(&info) {
				path, _ = filepath.EvalSymlinks(path)
				n.directories = append(n.directories, path)
			}
			if !isRegular(&info) {
				continue
			}
			keys := []string{"after " + role}
			if extension := filepath.Ext(path); extension != "" {
				keys = append(keys, extension)
			}
			if places[i].InLoop { // it has nothing to do with the files that the loop goes through
				keys = []string{"in a loop"}
			}
			set := cmp.Or(before, sets[keys[0]], sets[keys[len(keys)-1]])
			if set == nil {
				set, *next = &fileSet{number: *next}, *next+1
			}
			for _, key := range keys {
				sets[key] = set
			}
			file := &namedFile{set: set, size: info.Size, reread: places[i].InLoop}
			set.files, n.files[idOf(&info)], before, beside = append(set.files, file), file, set, set
		}
	}
	return n
}

// expand returns the paths that a word may mean: itself, the value in if=FILE, or what a pattern matches.
func expand(dir, word string) []string {
	inDir := func(name string) string {
		if filepath.IsAbs(name) || dir == "" {
			return name
		}
		return dir + "/" + name
	}
	paths := []string{inDir(word)}
	if option, value, found := strings.Cut(word, "="); found && option != "of" && !strings.Contains(option, "out") && value != "" {
		paths = append(paths, inDir(value))
	}
	if strings.ContainsAny(word, "*?[") {
		matches, _ := filepath.Glob(paths[0])
		paths = append(paths, matches...)
	}
	return paths
}

// contain reports whether path is inside one of the directories.
func (n namedPaths) contain(path string) bool {
	return slices.ContainsFunc(n.directories, func(dir string) bool { return strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/") })
}

// isOneOfASeries reports whether a file has a neighbour whose name differs only in its digits.
func isOneOfASeries(path string) bool {
	undigited := func(name string) string { return strings.Join(strings.FieldsFunc(name+" ", unicode.IsDigit), "0") }
	own := filepath.Base(path)
	if !strings.ContainsFunc(own, unicode.IsDigit) {
		return false
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return false
	}
	defer dir.Close()
	neighbours, _ := dir.Readdirnames(maxNeighbours)
	return slices.ContainsFunc(neighbours, func(name string) bool { return name != own && undigited(name) == undigited(own) })
}
