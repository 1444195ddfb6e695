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

// Visitor is given one document, and the name of its file.
type Visitor func(file string, document []byte) error

// Walk visits the documents in a file, in a folder's YAML and JSON files, or in stdin if path is "-".
func Walk(path string, stdin io.Reader, visit Visitor) error {
	if path == "-" {
		return Split("standard input", stdin, visit)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return splitFile(path, visit)
	}
	return fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil || hidden || entry.IsDir() || !slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(name))):
			return err
		}
		return splitFile(filepath.Join(path, name), visit)
	})
}

func splitFile(path string, visit Visitor) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return Split(path, file, visit)
}

// Split visits each document in a stream of YAML, JSON or both. It passes over the logs in the output of "kubectl cluster-info dump".
func Split(name string, stream io.Reader, visit Visitor) error {
	all, err := io.ReadAll(transform.NewReader(stream, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for rest := skipFiller(all); len(rest) > 0; {
		document, length, err := next(rest)
		if err == nil && !bytes.Equal(document, []byte("null")) {
			err = visit(name, document)
		}
		if err != nil {
			return fmt.Errorf("%s, from line %d: %w", name, 1+bytes.Count(all[:len(all)-len(rest)], []byte("\n")), err)
		}
		rest = skipFiller(rest[length:])
	}
	return nil
}

const logsStart, logsEnd = "==== START logs for container ", "==== END logs for container "

var (
	separator = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	// filler is a blank line, a comment, or a remark of kubectl's that was saved with its output.
	filler = regexp.MustCompile(`^(\s*(#|$)|%YAML|Warning: |Cluster info dumped to |No resources found)`)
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
		return nil, 0, fmt.Errorf("it is not valid JSON: line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), syntax)
	} else if err != nil {
		return nil, 0, fmt.Errorf("it is not valid YAML: %.300s", err.Error())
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
