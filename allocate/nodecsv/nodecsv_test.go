package nodecsv_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/fleet"
	"github.com/muster/muster/allocate/nodecsv"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testfiles"
	"github.com/muster/muster/internal/testkit/testnodes"
	"github.com/muster/muster/profile"
)

func ExampleReadTable() {
	table, _, err := nodecsv.ReadTable(source.File{Name: "fleet.csv", Data: []byte("Our fleet\r\n\r\nName;RAM (GB);Rack\r\n010;64;r1\r\n011;1,5;r2\r\n")})
	if err != nil {
		log.Fatal(err)
	}
	for _, node := range table.Nodes {
		rack, _ := node.Labels.Get("rack")
		fmt.Println(node.Name, node.Properties.Get(profile.Memory), rack)
	}
	// Output:
	// 010 64GiB r1
	// 011 1.5GiB r2
}

func TestColumns(t *testing.T) {
	table, warnings, err := nodecsv.ReadTable(testfiles.Text("f.csv", `Host,Cores,memory_mb,Disk,Arch,Traits,Cost,Role,Previous,Maintenance,Reason,Power Feed,labels.Tier,properties.gpus,Capabilities,BMC Password,bmc
1.10,"32","65,536 MB",960 GB,AMD64,"CUSTOM_A, CUSTOM_B",3,web,db,YES,fan,no,010,2,"boot_mode:uefi,api_token:hunter2",hunter2,ipmi://root:hunter2@b
Host,Cores,memory_mb,Disk,Arch,Traits,Cost,Role,Previous,Maintenance,Reason,Power Feed,labels.Tier,properties.gpus,Capabilities,BMC Password,bmc
no,N/A,,,,,,,,FALSE,,,,,,,
Total,32
`))
	if diff := cmp.Diff([]string{"1 ignored", "2 ignored", "5 ignored"}, testfiles.Summary(warnings, err)); diff != "" {
		t.Fatal(warnings, err, diff)
	}
	got, _ := planfile.FormatNodes(table.Nodes)
	want, _, err := planfile.ReadProblem(testfiles.Text("want.yaml", `nodes:
- {name: "1.10", traits: [CUSTOM_A, CUSTOM_B], cost: 3, role: web, previous: db, unavailable: true, reason: fan,
   properties: {cpus: 32, memory: 64GiB, storage: 960GB, cpu_arch: x86_64, gpus: 2},
   labels: {power_feed: "no", Tier: "010", boot_mode: uefi, bmc: "ipmi://root:******@b"}}
- {name: "no"}`))
	wanted, _ := planfile.FormatNodes(want.Nodes)
	if diff := cmp.Diff(string(wanted), string(got)); err != nil || diff != "" || table.Extra {
		t.Error(err, table.Extra, diff)
	}
	if strings.Contains(fmt.Sprint(warnings), "hunter2") {
		t.Error(warnings)
	}
}

func TestATableWithoutHardwareIsExtra(t *testing.T) {
	if table, _, err := nodecsv.ReadTable(testfiles.Text("f.csv", "rack,node,cost\nr1,n1,2\n")); err != nil || !table.Extra || table.Nodes[0].Name != "n1" {
		t.Errorf("%+v, %v", table, err)
	}
}

func summary(text string) string {
	table, warnings, err := nodecsv.ReadTable(testfiles.Text("f.csv", text))
	var records []fleet.Record
	for _, node := range table.Nodes {
		node.Labels = profile.Labels{}
		records = append(records, fleet.Record{Node: node})
	}
	return strings.Join(append(testnodes.Lines(records), testfiles.Summary(warnings, err)...), "; ")
}

func TestOnlyAStateThatIsKnownToBeFreeIsFree(t *testing.T) {
	for text, want := range map[string]string{
		"name,Status\na,Active\nb,Decommissioned\nc,on loan\nd,":                     "a; b (its status is Decommissioned); c (its status is on loan); d (its status is not given); 4 suspect",
		"name,Status\na,\nb,broken":                                                  "a; b (its status is broken)",
		"name,Lifecycle State,role\na,In use,db\nb,deployed,":                        "a role=db; b (its lifecycle_state is deployed, without a role)",
		"name,status.value,reason\na,failed,fan":                                     "a (fan)",
		"name,Enabled\na,x\nb,no\nc,":                                                "a; b (its enabled is no); c (its enabled is not given)",
		"name,Retired\na,FALSE\nb,2024-01-02\nc,":                                    "a; b (its retired is 2024-01-02); c",
		"name,In Use\na,no\nb,yes":                                                   "a; b (its in_use is yes, without a role)",
		"name,Power State,labels.status,sriov_enabled,raid_status\na,off,gold,no,OK": "a",
		"name,cmdb_status\na,active\nb,sold\nc,sold":                                 "3 invalid!",
	} {
		if got := summary(text); got != want {
			t.Errorf("%q\ngives %s\nwant  %s", text, got, want)
		}
	}
}

func TestANameOfSeveralWordsIsNoNote(t *testing.T) {
	if got, want := summary("name,rack\nweb 1,r1\nweb 2,\n"), "web 1; web 2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGPUsAndTaints(t *testing.T) {
	got := summary("name,GPU Count,Taints\na,8,\"team=ml:NoSchedule, gpu=:NoExecute, spot:PreferNoSchedule, old\"\nb,n/a,<none>")
	if want := "a gpus=8 taints=[gpu old team=ml]; b"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEveryTaintIsReadBack(t *testing.T) {
	for _, taints := range [][]string{{"a", "b=c"}, {"needs repair"}, {"a,b", "none"}, {"x:NoSchedule"}} {
		table, _, err := nodecsv.ReadTable(source.File{Name: "f.csv", Data: nodecsv.FormatTable([]allocate.Node{{Name: "n", Taints: taints}})})
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(taints, table.Nodes[0].Taints); diff != "" {
			t.Error(diff)
		}
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string][]string{
		"":                              {"0 format!"},
		"rack,zone\nr1,a":               {"0 format!"},
		"name,rack":                     {"1 suspect"},
		"name,ram_gb,memory\nn1,1,1GiB": {"1 duplicate!"},
		"name,gpus\nn1,4x A100\nn2,-1":  {"2 invalid!", "3 invalid!"},
		"name,maintenence,ram_gb,memroy_mb\nn1,yes,1,1":                {"1 unknown-key!", "1 unknown-key!"},
		"name,storage_ip,local_ip,points,labels.bmc_user\nn1,a,b,c,d":  nil,
		"Exported:,today\nname,rack\nn1,r1":                            {"1 ignored"},
		"name,properties.vram\nn1,80G\nn2,40G":                         {"2 suspect"},
		"| name | rack |\n|---|:--:|\n| n1 | r1 |\n+------+":           nil,
		"name,properties.bios\nn1,2.10\nn2,2.20":                       {"2 suspect"},
		"name,memroy\nn1,1":                                            {"1 unknown-key!"},
		"n0,r0\nname,rack\nn1":                                         {"3 suspect", "1 invalid!"},
		"name,rack\nn1,r1\nsaved last week":                            {"3 ignored"},
		"```csv\nname,ram,bmc_user\nn1,64 GB,root\nn2,64 GB,root\n```": {"2 ignored", "3 suspect"},
		"name;memory_mb\nn1;65.536":                                    {"2 invalid!"},
		"name,rack,labels\nn1,a,rack=b x":                              {"2 invalid!", "2 conflict!"},
		"name,memory,cpus,cost,unavailable,traits\nn1,64,many,1.5,maybe,gpu\n,,2,,,\nn1,,,,,\nn2,,,,,,x": {
			"2 invalid!", "2 invalid!", "2 invalid!", "2 invalid!", "2 invalid!", "3 missing!", "4 duplicate!", "5 invalid!",
		},
	} {
		_, warnings, err := nodecsv.ReadTable(testfiles.Text("f.csv", text))
		if diff := cmp.Diff(want, testfiles.Summary(warnings, err)); diff != "" {
			t.Errorf("%q: %v %v\n%s", text, warnings, err, diff)
		}
	}
}

func TestAFaultySizeIsQuotedAsTyped(t *testing.T) {
	for text, want := range map[string]string{
		"name,local_gb\nn1,GB":       `"GB"`,
		"hostname,disk\nn1,/dev/sda": `"/dev/sda" is a device, not a size; to keep it as a label, head the column "labels.disk". EKS Anywhere's CSV needs`,
	} {
		_, _, err := nodecsv.ReadTable(testfiles.Text("f.csv", text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
