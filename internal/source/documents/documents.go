// Package documents splits files of Kubernetes objects, as people save them, into JSON documents.
package documents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/yaml"
)

// Document is one object or list.
type Document struct {
	// File is the name of its file, and Line is where it starts, from 1.
	File string
	Line int
	// Text is as it was written, and JSON what it means.
	Text, JSON []byte
	// Quirk says why kubectl would not find the document where it was found here, or is empty.
	Quirk string
}

// Visitor is given one document, and the name of its file.
type Visitor func(file string, document []byte) error

func (v Visitor) visit(d Document) error { return v(d.File, d.JSON) }

// Walk visits the documents in a file, in a folder's YAML and JSON files, or in stdin if path is "-".
func Walk(path string, stdin io.Reader, visit Visitor) error {
	return Read(path, stdin, true, visit.visit)
}

// Read is Walk with all that is known of each document. Unless it is recursive, it leaves out the folders in a folder.
func Read(path string, stdin io.Reader, recursive bool, visit func(Document) error) error {
	if path == "-" {
		return ReadStream("standard input", stdin, visit)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return readFile(path, visit)
	}
	return fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		switch {
		case entry.IsDir() && (hidden || !recursive):
			return fs.SkipDir
		case hidden || entry.IsDir() || !slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(name))):
			return nil
		}
		return readFile(filepath.Join(path, name), visit)
	})
}

func readFile(path string, visit func(Document) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return ReadStream(path, file, visit)
}

// ReadStream visits each document in a stream of YAML, JSON or both. It passes over the logs in the output of "kubectl cluster-info dump".
func ReadStream(name string, stream io.Reader, visit func(Document) error) error {
	all, err := io.ReadAll(transform.NewReader(stream, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	bareCR := mendLineEnds(all)
	d := Document{File: name, Line: 1}
	for before, rest := all, skipFiller(all); len(rest) > 0; {
		passed := before[:len(before)-len(rest)]
		d.Line += bytes.Count(passed, []byte("\n"))
		switch previous := len(d.Text); {
		case previous > 0 && bareCR:
			d.Quirk = "its lines end in CR alone, so kubectl reads only its first document; save it with LF or CRLF"
		case previous > 0 && d.Text[0] != '{' && previous == len(passed):
			d.Quirk = `no "---" comes before this object, so kubectl would merge it with the one before`
		default:
			d.Quirk = ""
		}
		var length int
		d.JSON, length, err = next(rest)
		d.Text = rest[:length]
		if err == nil && !bytes.Equal(d.JSON, []byte("null")) {
			err = visit(d)
		}
		if err != nil {
			return fmt.Errorf("%s, from line %d: %w", name, d.Line, err)
		}
		before, rest = rest, skipFiller(rest[length:])
	}
	return nil
}

// mendLineEnds turns each CR that no LF follows into an LF, and reports whether there was one.
func mendLineEnds(text []byte) (found bool) {
	for {
		i := bytes.IndexByte(text, '\r')
		if i < 0 {
			return found
		}
		if !bytes.HasPrefix(text[i:], []byte("\r\n")) {
			text[i], found = '\n', true
		}
		text = text[i+1:]
	}
}

const logsStart, logsEnd = "==== START logs for container ", "==== END logs for container "

var (
	separator = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	// filler is a blank line, a comment, or a remark of kubectl's or Helm's that was saved with its output.
	filler = regexp.MustCompile(`^(\s*(#|$)|%YAML|Warning: |WARNING: |Pulled: |Digest: sha256:|Cluster info dumped to |No resources found)`)
	table  = regexp.MustCompile(`^((NAMESPACE\s+)?NAME|Name:)(\s|$)`)
)

// skipFiller returns the text from the start of its first document.
func skipFiller(text []byte) []byte {
	for len(text) > 0 {
		line, rest, _ := bytes.Cut(text, []byte("\n"))
		switch {
		case bytes.HasPrefix(line, []byte(logsStart)):
			// A log need not end with a newline.
			_, rest, _ = bytes.Cut(rest, []byte(logsEnd))
			_, text, _ = bytes.Cut(rest, []byte("\n"))
		case separator.Match(line):
			text = bytes.TrimLeft(text[3:], " \t")
		case filler.Match(line):
			text = rest
		default:
			return text
		}
	}
	return nil
}

// next returns the first document as JSON, and how much of text it took.
func next(text []byte) (document []byte, length int, _ error) {
	if line, _, _ := bytes.Cut(text, []byte("\n")); table.Match(line) {
		return nil, 0, errors.New(`this is a table or a description, which leaves most fields out; save it again with "kubectl get ... -o yaml"`)
	}
	var jsonErr error
	if start := bytes.TrimSpace(text); bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")) {
		// A decoder would copy a large file several times.
		if json.Valid(text) {
			return start, len(bytes.TrimRight(text, " \t\r\n")), nil
		}
		var raw json.RawMessage
		decoder := json.NewDecoder(bytes.NewReader(text))
		jsonErr = decoder.Decode(&raw)
		if jsonErr == nil {
			return raw, int(decoder.InputOffset()), nil
		}
		if errors.Is(jsonErr, io.ErrUnexpectedEOF) {
			return nil, 0, errors.New("the JSON stops in the middle, so the file was cut short; save it again")
		}
	}
	length = yamlLength(text)
	document, err := yaml.YAMLToJSON(text[:length])
	if syntax, broken := errors.AsType[*json.SyntaxError](jsonErr); broken && err != nil {
		return nil, 0, fmt.Errorf("it is not valid JSON: line %d: %w%s", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), syntax, likelyCause(text[:length]))
	} else if err != nil {
		return nil, 0, fmt.Errorf("it is not valid YAML: %.300s%s", err.Error(), likelyCause(text[:length]))
	}
	return document, length, nil
}

// yamlLength finds the end of a document. The output of a second "kubectl get >> FILE" follows the first with no separator.
func yamlLength(text []byte) (length int) {
	seen := map[string]bool{}
	for line := range bytes.Lines(text) {
		if length > 0 && line[0] != ' ' && (separator.Match(line) || line[0] == '{' && len(seen) > 0 || bytes.HasPrefix(line, []byte(logsStart))) {
			break
		}
		for _, key := range []string{"apiVersion:", "kind:"} {
			if bytes.HasPrefix(line, []byte(key)) {
				if seen[key] {
					return length
				}
				seen[key] = true
			}
		}
		length += len(line)
	}
	return length
}
