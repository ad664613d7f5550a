package scope

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/pattern"
)

// packageFolders match a path up to the folder of one package, whose name is the last group.
var packageFolders = []*pattern.Pattern{
	anyOf(`/_deps/([^/]+)-(?:src|build)/`), // CMake's FetchContent
	anyOf(`/(?:\.cache/CPM|\.cpm(?:-cache)?|cpm_modules)/([^/]+)/`),
	anyOf(`/\.conan2?/(?:data|p/b|p)/([^/]+)/`),
	anyOf(`/vcpkg/(?:buildtrees|packages)/([^/]+)/`),
	anyOf(`/(?:vcpkg_installed|vcpkg/installed)/[^/]+/include/([^/]+)`),
	anyOf(`/(?:\.pio/libdeps/[^/]+|\.platformio/(?:packages|lib))/([^/]+)/`),
	anyOf(`/(?:managed_components|mtb_shared|subprojects|xpacks|node_modules)/([^/]+)/`),
	anyOf(`/\.?[Aa]rduino15/packages/([^/]+)/`),
	anyOf(`(?i)/(?:arm/packs?|\.cache/arm/packs|keil[^/]*/arm/pack)/[^/]+/([^/]+)/`), // CMSIS packs
	anyOf(`/(?:registry/src/[^/]+-[0-9a-f]{16}|\.?cargo/git/checkouts)/([^/]+)/`),
	anyOf(`/([^/]+)@v\d+\.\d+\.\d+[^/]*/`), // Go modules
}

var (
	vendorFolder = anyOf(`(?i)^_?(third|3rd)[_-]?part(y|ies)$|^vendored$`)
	// A product may use these words too, as for a USB class or for the driver of an external memory.
	likelyVendorFolder = anyOf(`(?i)^(vendors?|externals?|extern|deps|dependencies)$`)
)

// vendoring finds code that was fetched or copied into a project.
type vendoring struct {
	// anchors are files of the project itself. A folder that holds one is where the project is kept.
	anchors   []string
	libraries map[string]*library
}

// markVendored takes the pieces that seem to be the user's.
func markVendored(own []*piece, s *survey) {
	v := &vendoring{anchors: s.anchors(), libraries: map[string]*library{}}
	byFile := map[string]*library{"": nil}
	for _, p := range own {
		found, known := byFile[p.File]
		if !known {
			found = v.libraryOf(path.Join("/", p.File))
			byFile[p.File] = found
		}
		if found != nil {
			p.giveTo(found)
		}
	}
}

func (v *vendoring) holdsProject(folder string) bool {
	return slices.ContainsFunc(v.anchors, func(file string) bool { return isWithin(path.Join("/", file), folder) })
}

func isWithin(file, folder string) bool {
	return strings.HasPrefix(file, strings.TrimSuffix(folder, "/")+"/")
}

func (v *vendoring) libraryOf(file string) *library {
	for _, folder := range packageFolders {
		for _, at := range slices.Backward(folder.Regexp().FindAllStringSubmatchIndex(file, -1)) {
			if name := file[at[2]:at[3]]; !v.holdsProject(file[:at[1]]) {
				return v.library(name, "the package "+name)
			}
		}
	}
	elements := strings.Split(file, "/")
	for i := 1; i < len(elements)-1; i++ {
		if !v.isVendorFolder(elements, i) {
			continue
		}
		key := elements[i]
		if i+2 < len(elements) {
			key += "/" + elements[i+1]
		}
		return v.library(key, "the vendored code in "+key)
	}
	return nil
}

func (v *vendoring) isVendorFolder(elements []string, i int) bool {
	name, folder := elements[i], strings.Join(elements[:i+1], "/")
	isMiddleware := name == "ST" && elements[i-1] == "Middlewares"
	switch {
	case !isMiddleware && !vendorFolder.MatchString(name) && !likelyVendorFolder.MatchString(name), v.holdsProject(folder):
		return false
	case !likelyVendorFolder.MatchString(name), v.holdsProject(path.Dir(folder)):
		return true
	}
	holdsLibraries := i+2 < len(elements) || strings.HasPrefix(strings.ToLower(name), "vendor")
	return holdsLibraries && sourceFolder.MatchString(elements[i-1]) && v.holdsProject(path.Dir(path.Dir(folder)))
}

var sourceFolder = anyOf(`(?i)^(src|sources?|libs?|libraries|include|firmware)$`)

func (v *vendoring) library(key, what string) *library {
	if v.libraries[key] == nil {
		v.libraries[key] = &library{key: key, what: what, hint: regexp.QuoteMeta(path.Base(key))}
	}
	return v.libraries[key]
}
