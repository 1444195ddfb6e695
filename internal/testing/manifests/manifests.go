// Package manifests holds a table of manifests that the API server takes or refuses, for tests to hold the gate to.
package manifests

import (
	"cmp"
	_ "embed" // cases.yaml
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

//go:embed cases.yaml
var table []byte

// Case is one object, as YAML or JSON.
type Case struct {
	Name, Text string
	// Refused is some words of Headroom's refusal, or is empty if the object is valid.
	Refused string
}

type fields = map[string]any

// Cases returns the table.
func Cases() ([]Case, error) {
	var file struct {
		Bases map[string]fields
		Cases []struct {
			Base, Text, Refused   string
			Patch, Pod, Container fields
		}
	}
	if err := yaml.UnmarshalStrict(table, &file); err != nil {
		return nil, err
	}
	var cases []Case
	for i, c := range file.Cases {
		if c.Text == "" {
			object := runtime.DeepCopyJSON(file.Bases[c.Base])
			if spec := podSpecOf(object); spec != nil {
				merge(spec["containers"].([]any)[0].(fields), c.Container)
				merge(spec, c.Pod)
			}
			merge(object, c.Patch)
			text, err := yaml.Marshal(object)
			if err != nil {
				return nil, err
			}
			c.Text = string(text)
		}
		cases = append(cases, Case{fmt.Sprint(i, " ", c.Base, " ", cmp.Or(c.Refused, "is valid")), c.Text, c.Refused})
	}
	return cases, nil
}

func podSpecOf(object fields) fields {
	for _, path := range [][]string{{"spec", "template", "spec"}, {"spec"}} {
		if spec, _, _ := unstructured.NestedFieldNoCopy(object, path...); spec != nil && spec.(fields)["containers"] != nil {
			return spec.(fields)
		}
	}
	return nil
}

func merge(into, patch fields) {
	for key, value := range patch {
		old, wasMap := into[key].(fields)
		switch inner, isMap := value.(fields); {
		case value == nil:
			delete(into, key)
		case wasMap && isMap:
			merge(old, inner)
		default:
			into[key] = value
		}
	}
}
