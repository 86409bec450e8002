package readers

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/muster/muster/internal/python"
	"github.com/muster/muster/internal/secret"
)

func TestIsKey(t *testing.T) {
	for key := range strings.FieldsSeq(`ipmi_password pm_password /driver_info/redfish_password agent_secret_token configdrive
		snmp_community snmp_priv_key ipmi_hex_kg_key ssh_key_contents Authorization X-Auth-Token apiKey admin_pass bmcPassword secret_key credentials
		pw BMC_PW rootpw adminpass psk wifi-psk token community`) {
		if !secret.IsKey(key) {
			t.Errorf("%s is not taken for a credential", key)
		}
	}
	for key := range strings.FieldsSeq(`ipmi_username pci_passthrough secure_boot key bypass profile serial_number tokenizer community_profile
		compass passthrough pass_through passive power sacred`) {
		if secret.IsKey(key) {
			t.Errorf("%s is taken for a credential", key)
		}
	}
}

func TestText(t *testing.T) {
	for given, want := range map[string]string{
		"ipmitool -U root -P hunter2 power on":  "ipmitool -U root -P ****** power on",
		"ran ipmitool -Phunter2":                "ran ipmitool -P******",
		"tool --host a --password 'a b' failed": "tool --host a --password ****** failed",
		"tool --password=hunter2 -v":            "tool --password=****** -v",
		"curl -u root:hunter2 a.test":           "curl -u root:****** a.test",
		"note: BMC password: hunter2":           "note: BMC password: ******",
		`{"ipmi_password":"a b","c":"d"}`:       `{"ipmi_password":******,"c":"d"}`,
		"ipmi://admin:hun/ter2@a.test":          "ipmi://admin:******@a.test",
		"args=password=hunter2":                 "args=password=******",
	} {
		if got := secret.Text(given); got != want || secret.Text(got) != got {
			t.Errorf("%s gives %s and then %s; want %s", given, got, secret.Text(got), want)
		}
	}
	for _, text := range []string{"the BMC password has expired", "use --token-file a", "bypass=on", "passwords.csv: empty", "rack-P1 is down"} {
		if got := secret.Text(text); got != text {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestRedact(t *testing.T) {
	for given, want := range map[string]string{
		`{"a":[{"password":1234,"user":"u"}]}`:          `{"a":[{"password":"******","user":"u"}]}`,
		`{"password":"","token":null,"secret":false}`:   `{"password":"","token":null,"secret":false}`,
		`{"credentials":{"user":"u","list":["p"]}}`:     `{"credentials":{"user":"******","list":["******"]}}`,
		`"redfish://root:p@ss@bmc.test:443/x"`:          `"redfish://root:******@bmc.test:443/x"`,
		`"http://a.test/i?temp_url_sig=abc&size=1"`:     `"http://a.test/i?temp_url_sig=******&size=1"`,
		`"quiet ipa-agent-token=abc console=tty0"`:      `"quiet ipa-agent-token=****** console=tty0"`,
		`{"capabilities":"a:b,bios_password:p:q,c:d"}`:  `{"capabilities":"a:b,bios_password:******,c:d"}`,
		`["http://a.test:80/x@y","SKU=0AF7;Model=R76"]`: `["http://a.test:80/x@y","SKU=0AF7;Model=R76"]`,
	} {
		v, err := python.From(json.RawMessage(given))
		if got := string(python.Redact(v).JSON()); err != nil || got != want {
			t.Errorf("%s gives %s, %v; want %s", given, got, err, want)
		}
	}
}
