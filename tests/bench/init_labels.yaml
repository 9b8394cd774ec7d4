# The pages of public handbooks that a team's lead would keep in a coding agent's memory. Model-labelled from the
# pages' titles and headings, before any choosing was tried on them. A page that is not listed counts as a wrong choice.
# Paths start at `under` and have no extension. `any` holds for every repository; `guide` names each stack's own
# guides, which are keepers too. `use` is `tune` if the ratings were tuned on the handbook. Those with `report` were
# first opened after the tuning had ended.
alphagov+gds-way:
  use: tune
  commit: 627911cd6b56
  under: source/
  guide:
    python: [manuals/programming-languages/python/python]
    typescript: [manuals/programming-languages/js, manuals/programming-languages/nodejs/index]
    rails: [manuals/programming-languages/ruby]
  any: [manuals/code-review-guidelines, standards/pull-requests, standards/source-code/working-with-git,
    standards/source-code/using-github-actions, standards/storing-credentials, standards/managing-sensitive-information,
    standards/tracking-dependencies, standards/test-driven-development, standards/logging]
  python: [manuals/programming-languages/docker]
  terraform: [manuals/aws-tagging, standards/configuration-management, manuals/working-with-aws-accounts,
    standards/principle-least-access]
  typescript: [manuals/programming-languages/css, manuals/programming-languages/html, manuals/accessibility]
  rails: [manuals/programming-languages/docker, manuals/programming-languages/html]
microsoft+code-with-engineering-playbook:
  use: tune
  commit: 016770e43d8a
  under: docs/
  guide:
    python: [code-reviews/recipes/python]
    terraform: [code-reviews/recipes/terraform, CI-CD/recipes/terraform/terraform-structure-guidelines,
      CI-CD/recipes/terraform/share-common-variables-naming-conventions]
    typescript: [code-reviews/recipes/javascript-and-typescript]
  any: [code-reviews/pull-requests, code-reviews/process-guidance/author-guidance, source-control/README,
    code-reviews/process-guidance/reviewer-guidance, source-control/git-guidance/README, source-control/naming-branches,
    source-control/merge-strategies, source-control/secrets-management, CI-CD/dev-sec-ops/secrets-management/README,
    automated-testing/README, engineering-fundamentals-checklist, agile-development/branching-and-cicd,
    agile-development/team-agreements/definition-of-done, documentation/guidance/code]
  python: &application [automated-testing/unit-testing/README, design/exception-handling, observability/pillars/logging]
  typescript: *application
  rails: *application
thoughtbot+guides:
  use: tune
  commit: 640b2cbad7ab
  under: ""
  guide:
    python: [python/README]
    typescript: [javascript-typescript/README, react/README]
    rails: [rails/README, ruby/README]
  any: [git/README, code-review/README, general/README]
  python: [object-oriented-design/README, security/application]
  typescript: [testing-jest/README, css/README, html/README, accessibility/README, security/application]
  rails: [testing-rspec/README, erb/README, object-oriented-design/README, security/application, rails/ai-rules/CLAUDE,
    rails/ai-rules/rules/testing, rails/ai-rules/rules/security, rails/ai-rules/rules/models,
    rails/ai-rules/rules/controllers, rails/ai-rules/rules/database, rails/ai-rules/rules/views]
sourcegraph+handbook:
  use: tune
  commit: 5752928b213a
  under: content/
  guide: {}
  any: [departments/engineering/dev/process/pull-requests, departments/engineering/dev/process/pullrequest-compliance,
    departments/engineering/dev/process/licenses, departments/engineering/dev/process/principles-and-practices,
    company-info-and-process/policies/secure-development-policy, departments/security/secret-sharing-policy,
    departments/security/tooling/push-protection, departments/engineering/dev/process/deployments/playbooks,
    departments/engineering/dev/process/incidents/playbooks/ci]
  terraform: [departments/security/tooling/terraform-cloud, departments/security/tooling/checkov,
    departments/engineering/infrastructure/aws]
alphagov+govuk-developer-docs:
  use: tune
  commit: 972d1b4410ff
  under: source/
  guide:
    rails: [manual/conventions-for-rails-applications]
  any: [manual/merge-pr, manual/development-pipeline, manual/testing, manual/best-practices-for-handling-credentials,
    manual/deployments, manual/test-and-build-a-project-with-github-actions, manual/manage-dependencies,
    manual/keeping-software-current, kubernetes/cheatsheet, kubernetes/manage-app/manage-secrets/index]
  python: [manual/errors]
  terraform: [manual/terraform-cloud, manual/environments]
  typescript: [manual/configure-linting, manual/local-frontend-development, manual/components, manual/errors]
  rails: [manual/configure-linting, manual/errors, manual/running-rake-tasks, manual/pact-testing]
DEFRA+software-development-standards:
  use: tune
  commit: 392f8b96f619
  under: docs/
  guide:
    python: [standards/python_coding_standards]
    typescript: [standards/javascript_standards, standards/node_standards]
    rails: [standards/ruby_coding_standards]
  any: [standards/common_coding_standards, processes/pull_requests, standards/version_control_standards,
    guides/developer_workflows, guides/application_credentials, standards/security_standards,
    standards/quality_assurance_standards, principles/coding_principles, standards/continuous_integration,
    standards/logging_standards, standards/deployment_standards, guides/choosing_packages]
  python: &containers [standards/container_standards, guides/docker_guidance]
  rails: *containers
trussworks+Engineering-Playbook:
  use: tune
  commit: 9d49442ab9d9
  under: docs/
  guide:
    python: [developing/languages/python/project_setup, developing/languages/python/linters_and_checkers,
      developing/languages/python/README]
    terraform: [infrasec/terraform/README, infrasec/terraform/naming]
    typescript: [appeng/adrs/0001-use-typescript, web/frontend/architecture, web/frontend/developing-ui,
      web/frontend/README]
  any: [developing/vcs/git-workflow, developing/code-reviews/pull-request-best-practices,
    developing/code-reviews/great-code-reviews, infrasec/ci_cd]
  python: &service [developing/configuration/README, web/api/rest-api-design/Style-Guide,
    appeng/adrs/0004-postgresql-as-relational-store]
  rails: *service
  terraform: [infrasec/aws/naming, infrasec/adrs/0001-tests_in_terraform, infrasec/adrs/0002-pinning-terraform-version,
    infrasec/terraform/terratest, infrasec/good-infra]
  typescript: [web/frontend/testing, web/frontend/developer-experience,
    appeng/adrs/0005-javascript-dependency-management]
artsy+README:
  use: tune
  commit: 61095adde845
  under: ""
  guide: {}
  any: [playbooks/engineer-workflow, playbooks/dependencies, playbooks/deployments, playbooks/development-environments,
    playbooks/documentation]
  python: [playbooks/hokusai, playbooks/data-migrations]
  rails: [playbooks/hokusai, playbooks/data-migrations, RFCs/switch-to-standardrb]
ministryofjustice+technical-guidance:
  use: tune
  commit: d0f7e2a92c88
  under: source/documentation/
  guide:
    typescript: [standards/justice-digital-front-end-engineering-standards]
  any: [standards/justice-digital-software-engineering-standards, principles/development-principles,
    standards/naming-things]
  terraform: [standards/hosting]
  typescript: [principles/frontend-development-principles]
UKHomeOffice+engineering-guidance-and-standards:
  use: tune
  commit: f8af42b5098e
  under: docs/
  guide:
    terraform: [standards/infrastructure-as-code]
  any: [patterns/code-reviews, patterns/make-small-changes, principles/well-managed-code, standards/developer-testing,
    principles/write-maintainable-reusable-and-evolutionary-code, standards/managing-secrets,
    standards/managing-security-software-dependencies, standards/signing-code-commits, standards/use-ai,
    patterns/reducing-code-complexity]
  python: &api [standards/designing-and-maintaining-an-api, standards/documenting-an-api, standards/test-pyramid,
    patterns/securing-application-logging]
  rails: *api
  terraform: [standards/encrypting-data-rest-transit]
  typescript: [standards/accessibility, standards/test-pyramid]
NHSDigital+software-engineering-quality-framework:
  use: tune
  commit: 02563dfce367
  under: ""
  guide: {}
  any: [principles, practices/testing, practices/security, practices/structured-code, practices/actions-best-practices,
    practices/continuous-integration, practices/securing-repositories, practices/guides/commit-signing, quality-checks,
    patterns/enforce-code-formatting, patterns/everything-as-code]
  terraform: [practices/cloud-services, practices/cloud-databases]
DFE-Digital+technical-guidance:
  use: tune
  commit: 997f7b46470e
  under: source/
  guide:
    typescript: [principles/frontend-development-principles/index]
  any: [principles/coding-principles/index, standards/storing-source-code/index, standards/naming-things/index,
    infrastructure/security/managing-secrets/index, guides/continuous-delivery/index,
    guides/default-technology-stack/index, infrastructure/automation/github-actions/index,
    standards/using-3rd-party-open-source-products/index]
  python: [guides/api-guidance/index]
  rails: [guides/api-guidance/index, principles/frontend-development-principles/index]
  terraform: [infrastructure/security/service-accounts/index]
18F+development-guide:
  use: tune
  commit: 8df7e990d969
  under: _pages/
  guide:
    python: [python]
    typescript: [javascript, nodejs]
    rails: [ruby]
  any: [code-review, workflow, tests/tests, security, security/dependency-remediation, continuous-deployment]
  python: [docker, apis, security/output-encoding]
  rails: [docker, apis, security/output-encoding]
  typescript: [css, browser-testing, security/output-encoding, security/content-security-policy]
  terraform: [security/cloud-services]
hmcts+hmcts.github.io:
  use: report
  commit: b1b8bd9919b8
  under: source/
  guide:
    python: [cloud-native-platform/new-component/python]
    terraform: [cloud-native-platform/new-component/infrastructure-as-code]
    typescript: [standards/standards/typescript]
  any: [cloud-native-platform/standards/pull-requests, cloud-native-platform/new-component/secrets-management,
    cloud-native-platform/troubleshooting/index, cloud-native-platform/common-pipeline/common-pipeline,
    cloud-native-platform/guides/automated-dependency-updates, standards/principles/test,
    standards/principles/programming, standards/principles/continuous-delivery, standards/principles/coding-in-the-open,
    cloud-native-platform/guides/managing-manual-key-vault-secrets]
  python: &backend [cloud-native-platform/standards/db-schema-change, standards/practices/apis,
    standards/practices/backends, cloud-native-platform/health-end-points/index]
  rails: *backend
  typescript: [standards/practices/frontend, standards/standards/frontend-web-performance, standards/standards/cookies]
sparkbox+standard:
  use: report
  commit: 66d5aad378a4
  under: ""
  guide:
    typescript: [code-style/javascript/README]
    rails: [code-style/rails/README]
  any: [code-style/git/README, code-style/code_reviews/README, code-style/all_code/README, development_process/README,
    security/security_principles/README, build_process/README]
  python: [code-style/authentication/README]
  rails: [code-style/authentication/README, accessibility/introduction/README]
  typescript: [code-style/scss/README, build_process/node, build_process/package-management,
    accessibility/introduction/README]
nhsbsa+nhsbsa-digital-playbook:
  use: report
  commit: 2d3bf12654ea
  under: src/
  guide:
    typescript: [technologies/tech-node, development/coding-frontend]
  any: [development/coding, development/coding-clean-code, development/coding-naming-conventions,
    development/coding-peer-review, development/coding-secrets-detection, development/coding-securely,
    development/coding-style-guide, development/dev-git, development/dev-git-branching-strategy, development/dev-tests,
    development/dev-tests-v2, development/dev-tests-coding, development/dev-tests-coding-v2, technologies/tech-patching]
  python: &personal [development/coding-logging, development/coding-securely-personal-data, security/security-headers]
  rails: *personal
  terraform: [technologies/tech-cloud]
  typescript: [security/content-security-policy, security/tech-node-dependency-chain-abuse,
    development/coding-securely-personal-data]
cfpb+development:
  use: report
  commit: 37b1d1406ad4
  under: ""
  guide:
    python: [standards/python]
    typescript: [standards/javascript]
  any: [guides/code-reviews, guides/git, guides/documentation]
  python: [standards/api]
  rails: [standards/api, standards/markup, guides/accessibility]
  typescript: [standards/css, standards/markup, guides/front-end-testing, guides/accessibility, guides/browser-support]
guardian+recommendations:
  use: report
  commit: 72a9f500b9ec
  under: ""
  guide:
    typescript: [client-side, emotion]
  any: [pull-requests, github, github-actions, application-dependencies, config, security, continuous-integration,
    continuous-deployment]
  python: [logging]
  rails: [logging]
  terraform: [AWS, AWS-costs]
  typescript: [accessibility]
