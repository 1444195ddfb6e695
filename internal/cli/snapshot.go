package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/source"
)

// saved is what "snapshot" prints.
type saved struct {
	File       string      `json:"file"`
	Time       metav1.Time `json:"time"`
	Anonymized bool        `json:"anonymized"`
	Unread     []string    `json:"unread,omitempty"`
}

func (s *session) snapshotCommand() *cobra.Command {
	var anonymous bool
	command := &cobra.Command{
		Use: "snapshot FILE", Short: "Save what answers need, for use with --snapshot",
		Long: "Save what answers need, for use with --snapshot. FILE may be - for standard output.\n\n" +
			"It holds no Secrets, images, commands, arguments or environment, and only the annotations that Headroom reads.",
		Example: "  kubectl headroom snapshot cluster.json\n  kubectl headroom fit -f deploy/ --snapshot cluster.json",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("name one file to save the snapshot in, or - for standard output")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			// A slip in the path should not cost a whole read of the cluster.
			if _, err := os.Stat(filepath.Dir(args[0])); err != nil {
				return fmt.Errorf("cannot write %s: %w", args[0], err)
			}
			snapshot, err := s.takeSnapshot(command.Context())
			if err != nil {
				return err
			}
			save := func(w io.Writer) error { return snapshot.Save(w, s.shaping, anonymous) }
			if args[0] == "-" {
				return save(s.Out)
			}
			if err := replaceFile(args[0], save); err != nil {
				return err
			}
			return emit(s, saved{args[0], metav1.NewTime(snapshot.Time), anonymous, snapshot.Unread.Except()}, func() { s.say("Saved %s.", args[0]) })
		},
	}
	command.Flags().BoolVar(&anonymous, "anonymize", false, "Replace every name by one that leads to the same numbers, for a bug report. Addresses, times and kinds stay.")
	return command
}

// takeSnapshot reads the cluster or, to convert or anonymize it, another snapshot.
func (s *session) takeSnapshot(ctx context.Context) (snapshot *source.Snapshot, err error) {
	if err := s.checkSourceFlags(); err != nil {
		return nil, err
	}
	if len(s.snapshots) > 0 {
		snapshot, err = s.readSnapshot(ctx)
	} else {
		snapshot, err = s.listSnapshot(ctx)
	}
	if err != nil {
		return nil, err
	}
	if s.prices != nil {
		snapshot.UsePrices(s.prices)
	}
	s.warnUnread(snapshot.Unread)
	if snapshot.Unread.Lacks("", model.InputNodes) && snapshot.Unread.Lacks(s.namespace, model.InputPods) {
		return nil, errors.New("neither nodes nor pods could be read, so nothing was saved")
	}
	return snapshot, nil
}

func (s *session) listSnapshot(ctx context.Context) (*source.Snapshot, error) {
	if err := s.connect(); err != nil {
		return nil, err
	}
	lister, err := s.lister(ctx)
	if err != nil {
		return nil, err
	}
	progress := s.showProgress("Reading the cluster")
	defer progress.stop()
	lister.Progress = progress.count
	return lister.Snapshot(ctx, s.now)
}

// replaceFile leaves an older file as it is unless the whole of the new one was written.
func replaceFile(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	older, err := os.Stat(path)
	exists := err == nil
	if exists && !older.Mode().IsRegular() {
		// A pipe or a device has nothing to lose, and a folder is refused here.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}

	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	err = write(file)
	if err == nil && exists {
		err = file.Chmod(older.Mode().Perm())
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
