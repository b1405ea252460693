maubot: 0.6.0
id: rarm
version: 0.1.0
modules:
  - rarm_maubot
main_class: rarm_maubot/Rarm
config: true
extra_files:
  - base-config.yaml
