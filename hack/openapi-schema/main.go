// Command openapi-schema prints the API's OpenAPI v2 definitions, from which
// applyconfiguration-gen builds the Extract functions.
package main

import (
	"encoding/json"
	"log"
	"os"

	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/headroom-dev/headroom/pkg/generated/openapi"
)

func main() {
	doc := spec.Swagger{SwaggerProps: spec.SwaggerProps{
		Swagger:     "2.0",
		Info:        &spec.Info{InfoProps: spec.InfoProps{Title: "Headroom", Version: "v1alpha1"}},
		Paths:       &spec.Paths{},
		Definitions: spec.Definitions{},
	}}
	ref := func(name string) spec.Ref { return spec.MustCreateRef("#/definitions/" + name) }
	for name, definition := range openapi.GetOpenAPIDefinitions(ref) {
		doc.Definitions[name] = definition.Schema
		if v2, ok := definition.Schema.Extensions[common.ExtensionV2Schema].(spec.Schema); ok {
			doc.Definitions[name] = v2
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(doc); err != nil {
		log.Fatal(err)
	}
}
