package main

import (
	"embed"
	"errors"
	"log"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/adapter"
	"github.com/muster/muster/allocate/adapter/memory"
	"github.com/muster/muster/config"
	"github.com/muster/muster/config/configfile"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/imagemap"
	"github.com/muster/muster/imagemap/mapfile"
	"github.com/muster/muster/profile/nova"
	"github.com/muster/muster/traits/inspector"
	"github.com/muster/muster/traits/rules"
)

//go:embed site
var files embed.FS

type site struct {
	fleet   *memory.Fleet
	rules   rules.Set
	flavor  nova.Flavor
	image   imagemap.DiskImage
	catalog config.Catalog
}

func readSite() (site, error) {
	var failed error
	s := site{fleet: memory.NewFleet(), rules: read(&failed, inspector.ReadRules, "rules.yaml")}
	for _, name := range []string{"ash", "aspen", "birch", "cedar"} {
		s.fleet.Put(adapter.Node{Node: allocate.Node{Name: name}})
		s.fleet.SetInspection(name, read(&failed, inspector.ReadData, "inspection/"+name+".json"))
	}
	flavors := read(&failed, nova.ReadFlavors, "flavors.yaml")
	images := read(&failed, mapfile.ReadConfig, "images.yaml")
	documents := read(&failed, configfile.ReadDocuments, "documents.yaml")
	if failed != nil {
		return site{}, failed
	}
	s.flavor, s.image = flavors[0], images.DiskImages[0]
	s.catalog, failed = check(config.NewCatalog(documents...))
	return s, failed
}

// read works with any of muster's readers, and adds its faults to failed.
func read[T any](failed *error, reader func(source.File) (T, []source.Diagnostic, error), name string) T {
	data, missing := files.ReadFile("site/" + name)
	value, err := check(reader(source.File{Name: name, Data: data}))
	*failed = errors.Join(*failed, missing, err)
	return value
}

// check logs the warnings of a call.
func check[T any](value T, warnings []source.Diagnostic, err error) (T, error) {
	for _, warning := range warnings {
		log.Println("warning:", warning)
	}
	return value, err
}
