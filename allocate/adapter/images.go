package adapter

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/imagemap"
	"github.com/muster/muster/internal/prose"
)

// Builds are the disk images that a site has built.
type Builds struct {
	_ [0]func()

	List []imagemap.Build
	// Plan says how many of them, and of their copies, to keep.
	Plan imagemap.PlanOptions
	// Open returns the bytes of the build that a step names, in the step's format.
	Open func(imagemap.UploadStep) (io.ReadCloser, error)
}

// An ImageReport is the last plan that [SyncImages] made, and what became of it. It
// is valid as far as the run got, even with an error.
type ImageReport struct {
	_ [0]func()

	// Catalog has the findings of the configuration, without those about flavors.
	Catalog imagemap.Catalog
	// Plan has builds to make and to discard, which are left to the caller.
	Plan imagemap.ImagePlan
	// Steps are the uploads and deletions of all rounds.
	Steps []Step
}

// SyncImages carries out [imagemap.PlanImages]: it uploads each build that a provider
// lacks, and then deletes the retired copies whose successors are still ready. It
// sees only the owner's images.
//
// No step depends on another, so a failure neither stops nor undoes the others.
// The next run finishes an upload that was cut short, or deletes it if it is no
// longer wanted.
func SyncImages(ctx context.Context, site Site, builds Builds, o Options) (ImageReport, error) {
	err := cmp.Or(o.checkOwner(), site.check(func(config imagemap.Provider, adapters Provider) string {
		if len(config.Uploads) > 0 && adapters.Images == nil {
			return "images"
		}
		return ""
	}))
	if err != nil {
		return ImageReport{}, err
	}
	if builds.Open == nil && !o.DryRun {
		return ImageReport{}, badInput(source.Missing, "Builds.Open is required")
	}
	r, stop := start(ctx, o)
	defer stop()
	report := ImageReport{Catalog: imagemap.Resolve(site.Config, imagemap.Options{})}
	_, err = r.rounds(func() (again bool, err error) {
		held, err := site.survey(r, false)
		if err != nil {
			return false, err
		}
		if report.Plan, err = planImages(report.Catalog, builds, held, o.Owner); err != nil {
			return false, err
		}
		steps := slices.Concat(upload(r, held, report.Plan.Uploads, builds), retire(r, held, report.Plan.Retire))
		report.Steps = append(report.Steps, steps...)
		err = firstFailure(steps)
		return isStale(err), err
	})
	return report, err
}

// planImages takes each pending copy for a leftover, since an owner has one run at
// a time: it is uploaded to again if it is wanted, and otherwise counts as failed.
func planImages(catalog imagemap.Catalog, builds Builds, held map[string]*holding, owner string) (imagemap.ImagePlan, error) {
	holdings := imagemap.Holdings{Builds: builds.List}
	pending := map[[2]string]bool{}
	for _, h := range held {
		for _, c := range h.copies(owner) {
			if c.State == imagemap.Pending {
				c.State, pending[[2]string{c.Provider, c.ID}] = imagemap.Failed, true
			}
			holdings.Copies = append(holdings.Copies, c)
		}
	}
	plan, err := imagemap.PlanImages(catalog, holdings, time.Now(), builds.Plan)
	plan.Retire = slices.DeleteFunc(plan.Retire, func(step imagemap.RetireStep) bool {
		c := step.Copy
		return pending[[2]string{c.Provider, c.ID}] && slices.ContainsFunc(plan.Uploads, func(u imagemap.UploadStep) bool {
			return u.Provider == c.Provider && u.Image == c.Image && u.Build == c.Build
		})
	})
	return plan, err
}

func copyName(image, build string) string { return image + "-" + build }

func upload(r runner, held map[string]*holding, uploads []imagemap.UploadStep, builds Builds) []Step {
	steps := make([]Step, len(uploads))
	for i, u := range uploads {
		steps[i] = Step{Action: Uploading, Provider: u.Provider, Name: copyName(u.Image, u.Build)}
	}
	return r.perform(Uploading, steps, func(i int, step *Step) error {
		u := uploads[i]
		order := ImageOrder{
			Key: fmt.Sprintf("%q %q %q %q", r.Owner, u.Provider, u.Image, u.Build), Name: step.Name, Format: u.Format,
			Metadata: map[string]string{}, Open: func() (io.ReadCloser, error) { return builds.Open(u) },
		}
		// Without a format at the provider, any of the build's will do.
		for _, build := range builds.List {
			if u.Format == "" && build.Image == u.Image && build.ID == u.Build && len(build.Formats) > 0 {
				u.Format, order.Format = build.Formats[0], build.Formats[0]
			}
		}
		maps.Copy(order.Metadata, u.Metadata)
		maps.Copy(order.Metadata, map[string]string{keyOwner: r.Owner, keyProvider: u.Provider, keyImage: u.Image, keyBuild: u.Build})
		// An upload can take long and is safe to cut short, so it gets no grace.
		_, err := r.retry(func() (err error) {
			step.ID, err = held[u.Provider].Images.Upload(r.ctx, order)
			return err
		})
		return failed(fmt.Sprintf("upload %s to %s", prose.Name(step.Name), prose.Name(u.Provider)), err)
	})
}

func retire(r runner, held map[string]*holding, retired []imagemap.RetireStep) []Step {
	steps := make([]Step, len(retired))
	for i, old := range retired {
		steps[i] = Step{Action: Deleting, Provider: old.Copy.Provider, Name: copyName(old.Copy.Image, old.Copy.Build), ID: old.Copy.ID}
	}
	return r.perform(Deleting, steps, func(i int, step *Step) error {
		store := held[step.Provider].Images
		err := checkSuccessor(r, store, retired[i].Successor)
		if err == nil {
			_, err = r.retry(func() error { return unlessGone(store.DeleteImage(r.lasting, step.ID)) })
		}
		return failed(fmt.Sprintf("delete %s at %s", prose.Name(step.Name), prose.Name(step.Provider)), err)
	})
}

func checkSuccessor(r runner, store ImageStore, id string) error {
	if id == "" {
		return nil
	}
	images, err := read(r, store.Images)
	if err == nil && !slices.ContainsFunc(images, func(image Image) bool { return image.ID == id && image.State == imagemap.Ready }) {
		return fmt.Errorf("%w: its successor is no longer ready", Conflict)
	}
	return err
}

// perform runs steps that do not depend on each other, and records how each ended.
func (r runner) perform(action Action, steps []Step, do func(i int, step *Step) error) []Step {
	if !r.DryRun {
		for i, err := range r.each(action, len(steps), func(i int) error { return do(i, &steps[i]) }) {
			steps[i].Err = err
		}
	}
	return steps
}
