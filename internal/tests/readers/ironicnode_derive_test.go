package readers

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/python"
	"github.com/muster/muster/internal/reading/ironicnode"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/traits"
)

func derive(t *testing.T, properties, data string) (ironicnode.Facts, error) {
	t.Helper()
	both, err := python.From(json.RawMessage(`[{"properties":` + properties + `},` + data + `]`))
	if err != nil {
		t.Fatal(err)
	}
	return ironicnode.Derive(both.Items()[0], both.Items()[1])
}

func TestDerive(t *testing.T) {
	const (
		own   = `{"cpus":4,"memory_mb":512,"local_gb":9,"cpu_arch":"ppc64le"}`
		disks = `{"local_gb":49,"root_disk":{"size":53687091200},"inventory":{"disks":[
			{"name":"/dev/sda","size":53687091200},{"name":"/dev/sdb","size":107374182400,"serial":"B"}]}}`
		redfish = `{"inventory":{"disks":[{"name":"Solid State Disk 0:1:0","size":53687091200}]}}`
	)
	for _, c := range []struct{ name, properties, data, want string }{
		{"detection wins", own, `{"root_disk":{"size":53687091200},"inventory":{"memory":{"physical_mb":2048,"total":1},"cpu":{"count":"8","architecture":"x86_64"}}}`,
			`{"cpus":"8","memory_mb":"2048","local_gb":"49","cpu_arch":"x86_64"}`},
		{"nothing detected stays unknown", `{}`, `{"local_gb":0,"inventory":{"memory":{"total":8589934592}}}`, `{}`},
		{"own values survive absence", own, `{"inventory":{}}`, own},
		{"own values survive zeros", own, `{"inventory":{"disks":[],"memory":{"physical_mb":0},"cpu":{"count":0,"architecture":""}}}`, own},
		{"own values survive stored ones", own, `{"memory_mb":2048,"local_gb":10,"inventory":{}}`, own},
		{"stored values fill gaps", `{}`, `{"memory_mb":2048,"local_gb":10,"inventory":{}}`, `{"memory_mb":"2048","local_gb":"10"}`},
		{"known to be diskless", `{}`, `{"inventory":{"disks":[]}}`, `{"local_gb":"0"}`},
		{"disks but no root disk", `{}`, `{"inventory":{"disks":[{"size":53687091200}]}}`, `{}`},
		{"capabilities", `{"capabilities":"cpu_vt:false,a:b"}`, `{"inventory":{"cpu":{"flags":["svm","pse"]}}}`, `{"capabilities":"cpu_vt:true,a:b,cpu_hugepages:true"}`},
		{"a hint", `{"root_device":{"serial":"b"}}`, disks, `{"root_device":{"serial":"b"},"local_gb":"99"}`},
		{"a choice of sizes", `{"root_device":{"size":"<or> 7 <or> 100"}}`, disks, `{"root_device":{"size":"<or> 7 <or> 100"},"local_gb":"99"}`},
		{"a hint and no disk list", `{"root_device":{"size":9}}`, `{"local_gb":49,"inventory":{}}`, `{"root_device":{"size":9}}`},
		{"a hint that nothing meets", `{"root_device":{"size":"> 100"}}`, disks, `no disk meets its root_device hints {"size": "> 100"}`},
		{"a name that Redfish cannot test", `{"local_gb":9,"root_device":{"name":"/dev/sda"}}`, redfish, `{"local_gb":9,"root_device":{"name":"/dev/sda"}}`},
		{"a kind that Redfish cannot test", `{"root_device":{"rotational":false,"size":50}}`, redfish, `{"root_device":{"rotational":false,"size":50}}`},
		{"a size that it can", `{"root_device":{"wwn":"w","size":9}}`, redfish, `no disk meets its root_device hints {"wwn": "w", "size": 9}`},
		{"an attribute known to be null", `{"root_device":{"wwn":"w"}}`, `{"inventory":{"disks":[{"wwn":null}]}}`, `no disk meets its root_device hints {"wwn": "w"}`},
		{"a bad hint", `{"root_device":{"colour":"red"}}`, disks, `its root_device hints are not valid: colour is not a known hint`},
		{"the ramdisk failed", `{}`, `{"error":"no RAID","inventory":{}}`, `the ramdisk reported an error: "no RAID"`},
	} {
		facts, err := derive(t, c.properties, c.data)
		got := string(facts.Record.Get("properties").JSON())
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestDevices(t *testing.T) {
	facts, err := derive(t, `{}`, `{"inventory":{"interfaces":[{"name":"e0","mac_address":"AA:BB","speed_mbps":25000},{"name":"e1","speed_mbps":-1}],"disks":[
		{"name":"/dev/nvme0n1","size":960000000000,"model":"M 1 ","vendor":null,"serial":"0012"},
		{"name":"/dev/sda","rotational":true,"size":0,"model":""},{"name":"/dev/sdb"}]}}`)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for kind, devices := range facts.Devices.All() {
		for _, device := range devices {
			line := kind
			for name, value := range device.All() {
				line += fmt.Sprintf(" %s=%s", name, value)
			}
			got = append(got, line)
		}
	}
	want := []string{
		`disk bus=nvme model="M 1" name=/dev/nvme0n1 serial=0012 size=960GB type=ssd`, "disk name=/dev/sda type=hdd", "disk name=/dev/sdb",
		"nic mac=aa:bb name=e0 speed_mbps=25000", "nic name=e1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := facts.Record.Get("traits").Repr(); got != "['STORAGE_DISK_HDD', 'STORAGE_DISK_SSD']" {
		t.Errorf("traits are %s", got)
	}
}

func TestTraits(t *testing.T) {
	for arch, want := range map[string]string{
		"amd64":   "HW_CPU_X86_AESNI,HW_CPU_X86_INTEL_VMX,HW_CPU_X86_SSE42,HW_CPU_X86_VMX",
		"arm64":   "HW_CPU_AARCH64_AES,HW_CPU_AARCH64_SVE",
		"ppc64le": "",
		"":        "",
	} {
		if got := ironicnode.Traits(arch, strings.Fields("aes sse4_2 vmx sve ht fpu"), profile.Devices{}); got.String() != want {
			t.Errorf("%q gives %s, want %s", arch, got, want)
		}
	}
}

func TestEveryFlagGivesAStandardTrait(t *testing.T) {
	standard := slices.Collect(traits.Standard())
	for arch, flags := range map[string]string{
		"x86_64": `3dnow abm avx avx2 avx512bw avx512cd avx512dq avx512er avx512f avx512ifma avx512pf avx512vbmi avx512vl bmi2 f16c fma4 mmx
			mpx pdpe1gb sgx sse sse2 sse4a ssse3 stibp tbm xop sse4_1 sse4_2 amx_bf16 amx_int8 amx_tile avx512_bitalg avx512_vbmi2 avx512_vnni
			avx512_vpopcntdq gfni vaes vpclmulqdq sev sev_es sev_snp md_clear aes bmi1 fma pclmulqdq pni rtm hle sha_ni vmx svm`,
		"aarch64": `aes asimd asimddp asimdhp asimdrdm atomics cpuid crc32 dcpop evtstrm fcma fp fphp jscvt lrcpc pmull sha1 sha2 sha3 sha512 sm3 sm4 sve`,
	} {
		for flag := range strings.FieldsSeq(flags) {
			got := ironicnode.Traits(arch, []string{flag}, profile.Devices{})
			if got.Len() == 0 || got.Without(traits.NewSet(standard...)).Len() > 0 {
				t.Errorf("%s on %s gives %q", flag, arch, got)
			}
		}
	}
}
