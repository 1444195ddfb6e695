// Package bookkeeping keeps, in ConfigMaps, the little that derived objects need
// to outlive a restart: their identities and a ceiling on resourceVersions.
package bookkeeping

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

const (
	formatKey = "format"
	format    = "1"
)

// update changes a ConfigMap's data by compare-and-swap, creating it if need be.
// It writes nothing if change leaves the data as it is, or if the format is not ours.
func update(ctx context.Context, client corev1client.ConfigMapInterface, name string, change func(data map[string]string) error) error {
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err := retry.OnError(retry.DefaultRetry, raced, func() error {
		stored, err := client.Get(ctx, name, metav1.GetOptions{})
		missing := apierrors.IsNotFound(err)
		if missing {
			stored = &corev1.ConfigMap{
				// Restored into another cluster, these would give two objects one UID.
				ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{ExcludeFromBackup: "true"}},
				Data:       map[string]string{formatKey: format},
			}
		} else if err != nil {
			return err
		}
		if found := stored.Data[formatKey]; found != format {
			return fmt.Errorf("it has format %q, and this release reads format %s: run the release that wrote it, or delete it", found, format)
		}
		data := maps.Clone(stored.Data)
		delete(data, formatKey)
		if err := change(data); err != nil {
			return err
		}
		data[formatKey] = format
		unchanged := maps.Equal(data, stored.Data)
		stored.Data = data
		switch {
		case missing:
			_, err = client.Create(ctx, stored, metav1.CreateOptions{})
		case !unchanged:
			_, err = client.Update(ctx, stored, metav1.UpdateOptions{})
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("ConfigMap %s: %w", name, err)
	}
	return nil
}

// ExcludeFromBackup is the label that keeps an object out of Velero's backups.
const ExcludeFromBackup = "velero.io/exclude-from-backup"

// numbered returns name for the first of a series, and NAME-N for the others.
func numbered(name string, n int) string {
	if n == 0 {
		return name
	}
	return fmt.Sprintf("%s-%d", name, n)
}
