diskimages:
  - {name: noble, arch: x86_64}
providers:
  - name: lab
    diskimages: [{name: noble}]
