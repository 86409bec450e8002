heat_template_version: 2018-08-31

parameters:
  password: {type: string, hidden: true}

resources:
  db_host:
    type: OS::Nova::Server
    properties: {user_data_format: SOFTWARE_CONFIG}
  web_host:
    type: OS::Nova::Server
    properties: {user_data_format: SOFTWARE_CONFIG}
  late_host:
    type: OS::Nova::Server
    depends_on: [web]
    properties: {user_data_format: SOFTWARE_CONFIG}

  db_setup:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      config: {get_file: db.sh}
      inputs:
        - {name: workers, type: Number, default: "4"}
      outputs:
        - name: port
  db:
    type: OS::Heat::SoftwareDeployment
    properties:
      config: {get_resource: db_setup}
      server: {get_resource: db_host}
      input_values:
        password: {get_param: password}

  web_settings:
    type: OS::Heat::StructuredConfig
    properties:
      config:
        upstream: [{get_input: url}]
        during: {get_input: deploy_action}
  web:
    type: OS::Heat::StructuredDeploymentGroup
    update_policy:
      batch_create: {}
      rolling_update: {max_batch_size: 3}
    properties:
      config: {get_resource: web_settings}
      servers: {a: {get_resource: web_host}, b: spare}
      input_values:
        url:
          str_replace:
            template: HOST:PORT
            params:
              HOST: {get_attr: [db_host, first_address]}
              PORT: {get_attr: [db, port]}

  agent_life:
    type: OS::Heat::SoftwareComponent
    properties:
      configs:
        - {tool: script, config: start}
        - {tool: script, config: stop, actions: [DELETE]}
  agent:
    type: OS::Heat::SoftwareDeployment
    properties:
      config: {get_resource: agent_life}
      server: {get_resource: late_host}

outputs:
  logs:
    value: {get_attr: [web, deploy_stdouts]}
