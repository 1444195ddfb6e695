package guard

import (
	"bytes"
	"context"
	"encoding/json"

	yamlv3 "go.yaml.in/yaml/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/storage/meter"
)

// copiesOfYAML is about how many times its size the parse tree of YAML can take.
const copiesOfYAML = 64

// yamlToJSON converts as the API server will, but first measures the document: a few aliases of a long string can stand for gigabytes.
func yamlToJSON(ctx context.Context, body []byte) ([]byte, error) {
	if err := meter.Charge(ctx, copiesOfYAML*len(body)); err != nil {
		return nil, err
	}
	if bytes.ContainsRune(body, '*') && !json.Valid(body) {
		var document yamlv3.Node
		if err := yamlv3.Unmarshal(body, &document); err != nil {
			return nil, notYAML(err)
		}
		if left := limits.BodyBytes.Max; !fits(&document, &left, 0) {
			return nil, tooLarge(limits.BodyBytes)
		}
	}
	converted, err := yaml.YAMLToJSON(body)
	if err != nil {
		return nil, notYAML(err)
	}
	return converted, nil
}

func notYAML(err error) error {
	return apierrors.NewBadRequest("error decoding YAML: " + limits.Shorten(err.Error(), 500))
}

// deepest is the parser's own limit on nesting. An alias of a node around it goes past that.
const deepest = 10_000

// fits takes the least that a node would need as text from left, and stops once that is used up.
func fits(node *yamlv3.Node, left *int, depth int) bool {
	*left -= len(node.Value) + 1
	if *left < 0 || depth > deepest {
		return false
	}
	if node.Alias != nil {
		return fits(node.Alias, left, depth+1)
	}
	for _, child := range node.Content {
		if !fits(child, left, depth+1) {
			return false
		}
	}
	return true
}
