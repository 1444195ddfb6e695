package documents

import (
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Duplicates returns the paths of the keys that the text gives more than once, such as "spec.replicas". In JSON the last has won.
func (d Document) Duplicates() []string {
	var root yaml.Node
	if yaml.Unmarshal(d.Text, &root) != nil || len(root.Content) == 0 {
		return nil
	}
	return duplicates(root.Content[0], "")
}

// duplicates follows no alias, so a key may override one that "<<" merges in.
func duplicates(node *yaml.Node, path string) (found []string) {
	if node.Kind == yaml.SequenceNode {
		for i, item := range node.Content {
			found = append(found, duplicates(item, path+"["+strconv.Itoa(i)+"]")...)
		}
		return found
	}
	if path != "" {
		path += "."
	}
	counts := map[string]int{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i].Value
		if counts[key]++; counts[key] == 2 && key != "<<" {
			found = append(found, path+key)
		}
		found = append(found, duplicates(node.Content[i+1], path+key)...)
	}
	return found
}
