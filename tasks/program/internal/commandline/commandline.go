// Package commandline guesses at the structure of a shell command. The guesses
// serve as hints about its progress, and must never be used to run anything.
package commandline

import (
	"path/filepath"
	"strings"
)

// Split returns the words of a script, without their quotes. Each character of
// an operator is a word of its own, and a newline becomes ";".
func Split(script string) (words []string) {
	var word []byte
	var quote byte
	for i := 0; i <= len(script); i++ {
		switch {
		case i == len(script) || quote == 0 && strings.IndexByte(" \t\n;|&<>()", script[i]) >= 0:
			if len(word) > 0 {
				words, word = append(words, string(word)), word[:0]
			}
			if i < len(script) && script[i] != ' ' && script[i] != '\t' {
				words = append(words, strings.Replace(script[i:i+1], "\n", ";", 1))
			}
		case quote == 0 && (script[i] == '"' || script[i] == '\''):
			quote = script[i]
		case script[i] == quote:
			quote = 0
		case quote == 0 && script[i] == '\\' && i+1 < len(script):
			if i++; script[i] != '\n' {
				word = append(word, script[i])
			}
		default:
			word = append(word, script[i])
		}
	}
	return words
}

// A Place is where a word stands in a script.
type Place struct {
	// Program is the base name of the program that the word names or is given to.
	Program string
	// InLoop is set between do and done.
	InLoop bool
}

// Places returns the place of each word.
func Places(words []string) []Place {
	places := make([]Place, len(words))
	var program string
	var enclosing []string // the programs outside each open parenthesis
	loops := 0
	for i, word := range words {
		switch {
		case word == "(":
			enclosing, program = append(enclosing, program), ""
		case word == ")" && len(enclosing) > 0:
			enclosing, program = enclosing[:len(enclosing)-1], enclosing[len(enclosing)-1]
		case word == ";" || word == "|" || word == "&":
			program = ""
		case program != "":
		case word == "do":
			loops++
		case word == "done":
			loops, program = loops-1, word
		case !precedesProgram(word):
			program = filepath.Base(word)
		}
		places[i] = Place{Program: program, InLoop: loops > 0}
	}
	return places
}

// precedesProgram reports whether a word at the start of a command is followed by the program's name.
func precedesProgram(word string) bool {
	switch word {
	case "if", "then", "elif", "else", "while", "until", "!", "{", "time", "exec", "env", "nice", "nohup", "sudo":
		return true
	}
	return strings.Contains(word, "=")
}
