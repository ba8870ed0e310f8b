# Written by `toolpath study`. Review it, edit it and apply it. A later study keeps its facts, not your comments.

twilio_serverless_v1:
  entities:
    service:
      name: [friendly_name, unique_name]
    environment:
      name: [unique_name, domain_suffix, domain_name]
      also: [env]
    asset_version:
      name: [path]
    deployment:
      also: [deploy]
    log:
      also: [log_entry]
    status:
      fields:
        sid: {is: build.sid}
    variable:
      name: [key]
      also: [environment_variable, env_var]
    function_version:
      name: [path]
    content:
      also: [function_version_content, source_code]
      fields:
        sid: {is: function_version.sid}
  tools:
    POST /v1/Services/{ServiceSid}/Builds:
      parameters:
        AssetVersions: {is: asset_version.sid}
        FunctionVersions: {is: function_version.sid}

# studied: 0573b4ab08a9 05f062ad0707 085801817150 09282c490c53 16aac401b33e 179bfc78bd62 2639d9bdacb6 2a66cea356c6
# studied: 3024d42f44d1 345f55e85e0a 373d1e2f772b 4016794383e8 43f4127e32a8 4477af314a60 48d6a236aedb 4ba83f6e8252
# studied: 52d29131fd1c 57af29f8a348 67960e5a3365 6c0cb45b3430 734764a553c3 740dcd4c0d06 76a7fe41a767 7cad9571e19c
# studied: 7d5e08fbee16 814c11001be6 840fb12aca3a 8529a38a944d 881bf511f561 8c3fb04ae5fd a5e9282a972d ad69e2242994
# studied: afbfedc87443 c8fb852ccd4b c9d080d41811 d6aa59e00abf dbc838ad5103 e5440eea65ac f0f10106f4b1
