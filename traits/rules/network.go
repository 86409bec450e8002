package rules

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/python"
)

// parseNetwork reads an address with an optional length, netmask or hostmask.
func parseNetwork(v python.Value) (netip.Prefix, error) {
	text, _ := v.Text()
	host, mask, hasMask := strings.Cut(text, "/")
	address, err := netip.ParseAddr(host)
	length := address.BitLen()
	if hasMask {
		length = maskLength(mask, address)
	}
	if network := netip.PrefixFrom(address, length); err == nil && address.Zone() == "" && network.IsValid() {
		return network, nil
	}
	return netip.Prefix{}, fmt.Errorf("%s is not a network such as 192.0.2.0/24", v.Brief())
}

// maskLength returns -1 for a mask that is not valid.
func maskLength(text string, address netip.Addr) int {
	if length, err := strconv.Atoi(text); err == nil {
		return length
	}
	mask, err := netip.ParseAddr(text)
	if err != nil || mask.BitLen() != address.BitLen() {
		return -1
	}
	var bits string
	for _, b := range mask.AsSlice() {
		bits += fmt.Sprintf("%08b", b)
	}
	switch {
	case !strings.Contains(bits, "01"):
		return strings.Count(bits, "1")
	case !strings.Contains(bits, "10"):
		return strings.Count(bits, "0")
	}
	return -1
}

func inNetwork(v python.Value, network netip.Prefix) (bool, error) {
	text, _ := v.Text()
	if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
		return network.Contains(address), nil
	}
	if n, ok := v.Int64(); ok && v.IsNumber() && v.Kind() != python.FloatKind && n >= 0 && n <= math.MaxUint32 {
		return network.Contains(netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(n))))), nil
	}
	return false, fmt.Errorf("%s is not an IP address", v.Brief())
}
