package staticpodfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
)

var etcd = types.NamespacedName{Namespace: "kube-system", Name: "etcd"}

func at(revision string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: {name: etcd, namespace: kube-system, annotations: {openyurt.io/static-pod-hash: " + revision + "}}\n"
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func dirOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func expectFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	got := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		check(t, err)
		got[entry.Name()] = string(content)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestInstallAndRollback(t *testing.T) {
	for form, old := range map[string]string{
		"YAML":    at("a"),
		"JSON":    `{"kind": "Pod", "metadata": {"name": "etcd", "namespace": "kube-system"}}`,
		"Windows": "\ufeff---\r\n" + strings.ReplaceAll(at("a"), "\n", "\r\n"),
	} {
		t.Run(form, func(t *testing.T) {
			other := strings.Replace(at("a"), "kube-system", "default", 1)
			dir := dirOf(t, map[string]string{"db.yaml": old, "etcd.yaml": other, "notes": "{"})
			check(t, os.Chmod(filepath.Join(dir, "db.yaml"), 0o640))
			for range 2 {
				check(t, install(dir, etcd, "db", []byte(at("b"))))
				expectFiles(t, dir, map[string]string{"db.yaml": at("b"), ".db.yaml.headroom-previous": old, "etcd.yaml": other, "notes": "{"})
			}
			for range 2 {
				check(t, rollback(dir, etcd, "b"))
				expectFiles(t, dir, map[string]string{"db.yaml": old, ".db.yaml.headroom-previous": old, "etcd.yaml": other, "notes": "{"})
			}
			if info, err := os.Stat(filepath.Join(dir, "db.yaml")); err != nil || info.Mode().Perm() != 0o640 {
				t.Errorf("the file lost its mode: %v, %v", info, err)
			}
		})
	}
}

func TestInstallInDoubtChangesNothing(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"no file defines the pod kube-system/etcd": {".etcd.yaml": at("a")},
		"each of etcd.yaml, etcd.yaml.bak":         {"etcd.yaml": at("a"), "etcd.yaml.bak": at("a")},
		"defined in db.yaml, not in etcd":          {"db.yaml": at("a")},
	} {
		dir := dirOf(t, files)
		if err := install(dir, etcd, "etcd", []byte(at("b"))); !errors.Is(err, errUntouched) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		expectFiles(t, dir, files)
	}
	dir := dirOf(t, map[string]string{".kept": at("a")})
	check(t, os.Symlink(".kept", filepath.Join(dir, "etcd.yaml")))
	if err := install(dir, etcd, "", []byte(at("b"))); !errors.Is(err, errUntouched) || !strings.Contains(err.Error(), "is a link") {
		t.Errorf("a link gave %v", err)
	}
}

func TestRollbackKeepsARepairAndRefusesABadCopy(t *testing.T) {
	files := map[string]string{"etcd.yaml": at("repaired"), ".etcd.yaml.headroom-previous": ""}
	dir := dirOf(t, files)
	check(t, rollback(dir, etcd, "b"))
	if err := rollback(dir, etcd, "repaired"); err == nil {
		t.Error("an empty copy was taken for the pod")
	}
	expectFiles(t, dir, files)
}

func TestReaderNeverSeesPartOfAFile(t *testing.T) {
	padding := "# " + strings.Repeat("x", 60_000) + "\n"
	versions := [2]string{padding + at("a"), padding + at("b")}
	dir := dirOf(t, map[string]string{"etcd.yaml": versions[0]})
	done := make(chan struct{})
	var reading sync.WaitGroup
	defer reading.Wait()
	defer close(done)
	reading.Go(func() {
		for {
			content, err := os.ReadFile(filepath.Join(dir, "etcd.yaml"))
			seen, _ := filepath.Glob(filepath.Join(dir, "[^.]*"))
			if err != nil || string(content) != versions[0] && string(content) != versions[1] || len(seen) > 1 {
				t.Errorf("the kubelet would see %v, and %d bytes: %v", seen, len(content), err)
				return
			}
			select {
			case <-done:
				return
			default:
			}
		}
	})
	for range 20 {
		check(t, install(dir, etcd, "", []byte(versions[1])))
		check(t, rollback(dir, etcd, "b"))
	}
}
