package deltacloud_test

import (
	"fmt"
	"net/url"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/profile/deltacloud"
)

// A request for m1-large with more memory gives an instance that lists only memory.
func Example() {
	reply, _, err := deltacloud.ReadReply(source.File{Name: "profiles.xml", Data: []byte(`
		<hardware-profile>
		  <id>m1-large</id>
		  <property name="cpu" kind="fixed" unit="count" value="2"/>
		  <property name="memory" kind="range" unit="MB" value="10240"><range first="7680.0" last="15360"/></property>
		</hardware-profile>`)})
	if err != nil {
		panic(err)
	}
	size, err := deltacloud.ParseParams(url.Values{"hwp_id": {"m1-large"}, "hwp_memory": {"15000"}}, reply.Profiles)
	if err != nil {
		panic(err)
	}
	text, err := deltacloud.FormatInstance(reply.Profiles[0], deltacloud.Instance{ID: "inst0", Size: size}, deltacloud.Style{Hyphenated: true})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s", text)
	// Output:
	// <?xml version="1.0" encoding="UTF-8"?>
	// <instance>
	//   <id>inst0</id>
	//   <hardware-profile>
	//     <id>m1-large</id>
	//     <property kind="fixed" name="memory" unit="MB" value="15000"></property>
	//   </hardware-profile>
	// </instance>
}

func ExampleParams() {
	p, _ := profile.New("flexible", profile.Dimension{Name: profile.CPUs, Allowed: profile.Range(profile.Number(1), profile.Number(8))})
	ranking, _ := profile.Match([]profile.Profile{p}, profile.Request{Minimum: profile.Properties{}.With(profile.CPUs, profile.Number(3))})
	params, _ := deltacloud.Params(ranking.Fits[0].Profile, ranking.Fits[0].Instance)
	fmt.Println(params.Encode())
	// Output: hwp_cpu=3&hwp_id=flexible
}

func ExampleFormatProfiles() {
	p, _ := profile.New("flexible", profile.Dimension{Name: profile.CPUs, Allowed: profile.Range(profile.Number(1), profile.Number(8))})
	text, _ := deltacloud.FormatProfiles([]profile.Profile{p}, deltacloud.Style{API: "/api"})
	fmt.Printf("%s", text)
	// Output:
	// <?xml version="1.0" encoding="UTF-8"?>
	// <hardware_profiles>
	//   <hardware_profile href="/api/hardware_profiles/flexible" id="flexible">
	//     <name>flexible</name>
	//     <property kind="range" name="cpu" unit="count" value="1">
	//       <param href="/api/instances" method="post" name="hwp_cpu" operation="create"></param>
	//       <range first="1" last="8"></range>
	//     </property>
	//   </hardware_profile>
	// </hardware_profiles>
}
