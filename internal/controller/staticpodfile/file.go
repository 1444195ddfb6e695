// Package staticpodfile is the program that static-pod-set-controller's workers run on nodes. It changes one file, and calls no one.
package staticpodfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model/upgrade"
)

// largest is the most that the kubelet reads of a file.
const largest = 10 << 20

// errUntouched ends the errors after which the file is as it was.
var errUntouched = errors.New("nothing was changed")

// manifest is a file that defines a pod.
type manifest struct {
	path     string
	mode     fs.FileMode
	content  []byte
	revision string
}

// beside names a file of our own. The kubelet would run a pod from any whose name did not start with a dot.
func (m manifest) beside(purpose string) string {
	return filepath.Join(filepath.Dir(m.path), "."+filepath.Base(m.path)+".headroom-"+purpose)
}

// defines reports whether some content is that of a pod's file, and at which revision.
func defines(content []byte, pod types.NamespacedName) (revision string, ok bool) {
	var object metav1.PartialObjectMetadata
	ok = yaml.Unmarshal(content, &object) == nil && object.Kind == "Pod" &&
		object.Name == pod.Name && cmp.Or(object.Namespace, metav1.NamespaceDefault) == pod.Namespace
	return object.Annotations[upgrade.RevisionAnnotation], ok
}

// find returns the one file that defines a pod. To write under any other name would have the kubelet run the pod twice.
func find(dir string, pod types.NamespacedName) (manifest, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return manifest{}, err
	}
	var found manifest
	var names []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		if strings.HasPrefix(entry.Name(), ".") || err != nil || !info.Mode().IsRegular() || info.Size() > largest {
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return manifest{}, err
		}
		revision, ok := defines(content, pod)
		if ok && !entry.Type().IsRegular() {
			return manifest{}, fmt.Errorf("%s is a link, so something else keeps it", entry.Name())
		} else if ok {
			found, names = manifest{path, info.Mode().Perm(), content, revision}, append(names, entry.Name())
		}
	}
	switch len(names) {
	case 0:
		return manifest{}, fmt.Errorf("no file defines the pod %s; check Headroom's --static-pod-manifest-dir", pod)
	case 1:
		return found, nil
	default:
		return manifest{}, fmt.Errorf("the pod %s is defined in each of %s; keep one", pod, strings.Join(names, ", "))
	}
}

// write replaces a file in one step, so that no reader sees a part of it.
func (m manifest) write(path string, content []byte) error {
	staged := m.beside("new")
	defer os.Remove(staged)
	file, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Chmod(m.mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(staged, path)
}

// flush makes a rename outlast a loss of power.
func flush(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// install keeps a copy of a pod's file, and replaces it. name is what the file must be called, or empty.
func install(dir string, pod types.NamespacedName, name string, content []byte) error {
	if err := replace(dir, pod, name, content); err != nil {
		return fmt.Errorf("%w; %w", err, errUntouched)
	}
	return flush(dir)
}

func replace(dir string, pod types.NamespacedName, name string, content []byte) error {
	if _, ok := defines(content, pod); !ok {
		return fmt.Errorf("the new file does not define the pod %s", pod)
	}
	old, err := find(dir, pod)
	switch actual := filepath.Base(old.path); {
	case err != nil:
		return err
	case name != "" && name != actual && name+".yaml" != actual:
		return fmt.Errorf("the pod %s is defined in %s, not in %s; correct spec.staticPodManifest", pod, actual, name)
	case bytes.Equal(old.content, content):
		return nil // A second run must not take the new file for the old.
	}
	if err := errors.Join(old.write(old.beside("previous"), old.content), flush(dir)); err != nil {
		return err
	}
	return old.write(old.path, content)
}

// rollback puts the copy back, unless the file is not of that revision: then it was never replaced, or someone has repaired it.
func rollback(dir string, pod types.NamespacedName, revision string) error {
	current, err := find(dir, pod)
	if err != nil || current.revision != revision {
		return err
	}
	previous, err := os.ReadFile(current.beside("previous"))
	if err != nil {
		return err
	}
	if _, ok := defines(previous, pod); !ok {
		return fmt.Errorf("%s does not define the pod %s", filepath.Base(current.beside("previous")), pod)
	}
	return errors.Join(current.write(current.path, previous), flush(dir))
}
