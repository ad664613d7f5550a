package device

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/number"
	"goldrun/internal/textfile"
)

const (
	mostSVDRegisters = 1 << 18
	deepestSVD       = 32
)

// Chip is what a CMSIS-SVD file says.
type Chip struct {
	// Registers are all that the chip has.
	Registers []Range
	Resets    map[ir.Address]uint32
	Names     map[ir.Address]string
}

// svdNode is the device, a peripheral, a cluster or a register. Each hands size and resetValue down.
type svdNode struct {
	DerivedFrom string `xml:"derivedFrom,attr"`
	Name        string `xml:"name"`
	Base        string `xml:"baseAddress"`
	Offset      string `xml:"addressOffset"`
	Size        string `xml:"size"`
	Reset       string `xml:"resetValue"`
	Dim         string `xml:"dim"`
	Increment   string `xml:"dimIncrement"`
	Index       string `xml:"dimIndex"`

	Peripherals []svdNode `xml:"peripherals>peripheral"`
	Clusters    []svdNode `xml:"cluster"`
	Members     []svdNode `xml:"register"`
	Registers   *svdNode  `xml:"registers"`
}

type svdDevice struct {
	XMLName xml.Name `xml:"device"`
	svdNode
}

// ReadSVD reads a CMSIS-SVD file. Its errors are for the user.
func ReadSVD(path string) (*Chip, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var root svdDevice
	if err := decoder.Decode(&root); err != nil {
		return nil, fmt.Errorf("%s is no SVD file (%w); give the chip's .svd file from its CMSIS pack", path, err)
	}
	r := &svdReader{root: &root.svdNode, chip: &Chip{Resets: map[ir.Address]uint32{}, Names: map[ir.Address]string{}}, described: map[ir.Address]uint32{}}
	for _, peripheral := range root.Peripherals {
		r.walk(peripheral, root.Peripherals, svdScope{size: cmp.Or(root.Size, "32"), reset: root.Reset}, false)
	}
	if r.err == nil && len(r.described) == 0 {
		r.err = errors.New("it describes no register; give the chip's .svd file from its CMSIS pack")
	}
	if r.err != nil {
		return nil, fmt.Errorf("%s: %w", path, r.err)
	}
	for _, address := range slices.Sorted(maps.Keys(r.described)) {
		r.chip.Registers = append(r.chip.Registers, Range{address, address})
	}
	return r.chip, nil
}

type svdReader struct {
	root *svdNode
	chip *Chip
	// described has the bits of each word that some register has covered. The first to do so counts.
	described map[ir.Address]uint32
	visited   uint64
	err       error
}

// svdScope is what a node has from those around it.
type svdScope struct {
	name, size, reset string
	address           ir.Address
	depth             int
}

// number reads the schema's scaledNonNegativeInteger. An absent one is 0.
func (r *svdReader) number(text string) uint64 {
	text = strings.TrimPrefix(strings.TrimSpace(text), "+")
	if binary, ok := strings.CutPrefix(text, "#"); ok {
		text = "0b" + binary
	}
	value, err := number.Unsigned(cmp.Or(text, "0"), 64)
	if err != nil {
		value, err = number.Size(text)
	}
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%q is no number; mend the file, or leave out --svd", text)
	}
	return value
}

func (n *svdNode) children() (clusters, registers []svdNode) {
	if n.Registers != nil {
		return n.Registers.Clusters, n.Registers.Members
	}
	return n.Clusters, n.Members
}

// original finds what a node is derived from: a sibling, or a path of names from a peripheral.
func (r *svdReader) original(path string, siblings []svdNode) *svdNode {
	names := strings.Split(strings.TrimSpace(path), ".")
	if len(names) > 1 {
		siblings = r.root.Peripherals
	}
	var found *svdNode
	for _, name := range names {
		index := slices.IndexFunc(siblings, func(n svdNode) bool { return strings.TrimSpace(n.Name) == name })
		if index < 0 {
			return nil
		}
		found = &siblings[index]
		siblings = slices.Concat(found.children())
	}
	return found
}

// inherit fills in what a node leaves to those that it is derived from.
func (r *svdReader) inherit(n svdNode, siblings []svdNode) svdNode {
	for from, depth := r.original(n.DerivedFrom, siblings), 0; from != nil && depth < deepestSVD; depth++ {
		n.Size, n.Reset, n.Offset = cmp.Or(n.Size, from.Size), cmp.Or(n.Reset, from.Reset), cmp.Or(n.Offset, from.Offset)
		if n.Dim == "" && strings.Contains(n.Name, "%s") {
			n.Dim, n.Increment, n.Index = from.Dim, from.Increment, from.Index
		}
		ownClusters, ownRegisters := n.children()
		clusters, registers := from.children()
		n.Registers = &svdNode{Clusters: slices.Concat(ownClusters, clusters), Members: slices.Concat(ownRegisters, registers)}
		from = r.original(from.DerivedFrom, siblings)
	}
	return n
}

func (r *svdReader) walk(n svdNode, siblings []svdNode, outer svdScope, isRegister bool) {
	if n.DerivedFrom != "" {
		n = r.inherit(n, siblings)
	}
	clusters, registers := n.children()
	elements := min(max(r.number(n.Dim), 1), mostSVDRegisters)
	if r.visited += elements; r.visited > mostSVDRegisters || outer.depth > deepestSVD {
		r.err = fmt.Errorf("it describes more than the limit of %d registers, or a cluster that holds itself; leave out --svd", mostSVDRegisters)
	}
	for i := uint64(0); i < elements && r.err == nil; i++ {
		inner := svdScope{
			name:    strings.TrimPrefix(outer.name+"."+strings.ReplaceAll(strings.TrimSpace(n.Name), "%s", svdIndex(n.Index, i)), "."),
			size:    cmp.Or(n.Size, outer.size),
			reset:   cmp.Or(n.Reset, outer.reset),
			address: outer.address + ir.Address(r.number(n.Base)+r.number(n.Offset)+i*r.number(n.Increment)),
			depth:   outer.depth + 1,
		}
		if isRegister {
			r.addRegister(inner)
		}
		for _, register := range registers {
			r.walk(register, registers, inner, true)
		}
		for _, cluster := range clusters {
			r.walk(cluster, clusters, inner, false)
		}
	}
}

// svdIndex returns what stands for %s in the name of an array's element: by "A,B,C", "3-6" or "A-D".
func svdIndex(list string, i uint64) string {
	if names := strings.Split(list, ","); len(names) > 1 && i < uint64(len(names)) {
		return strings.TrimSpace(names[i])
	}
	first, _, _ := strings.Cut(strings.TrimSpace(list), "-")
	start, err := strconv.ParseUint(first, 10, 32)
	if err != nil && len(first) == 1 {
		return string(rune(first[0]) + rune(i))
	}
	return strconv.FormatUint(start+i, 10)
}

func (r *svdReader) addRegister(s svdScope) {
	reset := r.number(s.reset)
	for n := range ir.Address(min((r.number(s.size)+7)/8, 8)) {
		address := s.address + n
		word, shift := address&^(RegisterSize-1), address%RegisterSize*8
		if r.described[word]>>shift&1 != 0 {
			continue
		}
		r.described[word] |= 0xff << shift
		r.chip.Names[word] = cmp.Or(r.chip.Names[word], s.name)
		if part := uint32(reset >> (8 * n) & 0xff); part != 0 {
			r.chip.Resets[word] |= part << shift
		}
	}
}

// On returns the description laid over a chip.
func (d *Description) On(chip *Chip) *Description {
	both := d.Clone()
	both.Add(chip.Registers...)
	both.Names, both.Resets = chip.Names, maps.Clone(chip.Resets)
	maps.Copy(both.Resets, d.Resets)
	return both
}
