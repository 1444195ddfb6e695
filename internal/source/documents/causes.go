package documents

import "regexp"

// slips are the common reasons why a document does not parse, which the parser's own words do not give away.
var slips = []struct {
	sign   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`\{\{-?\s*(\.|\$|include |if |range |with |template )`), `it looks like a template that has not been rendered, so pipe the output of "helm template" in`},
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fence (```) around it"},
	{regexp.MustCompile(`(?m)^ *\t`), "YAML is indented with spaces, and this has tabs"},
	{regexp.MustCompile(`\x{a0}`), "it has a no-break space, as text from a web page can; use a plain one"},
	{regexp.MustCompile(`(?m)^\s*//`), "a comment starts with #, not //"},
}

// likelyCause returns advice that reads on from a parser's error, or "".
func likelyCause(text []byte) string {
	for _, slip := range slips {
		if slip.sign.Match(text) {
			return "; " + slip.advice
		}
	}
	return ""
}
