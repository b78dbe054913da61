"""Things that are alternatives to each other, so that a switch to one ends the use of the rest."""

import re

from agidb._extract.word_sets import word_set

# Narrow on purpose: Redis is kept beside Postgres, and React beside Django.
# Each kind is named as the attribute would be in "our search engine is Solr".
_ALTERNATIVES = {
    "database": """cassandra cockroachdb couchdb db2 dynamodb firestore mariadb mongo mongodb mssql
        mysql oracle postgres postgresql sql_server sqlite supabase""",
    "warehouse": "bigquery clickhouse databricks redshift snowflake",
    "cache": "memcached redis valkey",
    "search_engine": "algolia elasticsearch meilisearch opensearch solr typesense",
    "queue": "activemq kafka nats pulsar rabbitmq sqs",
    "programming_language": """c c# c++ clojure elixir go golang haskell java javascript kotlin
        perl php python ruby rust scala swift typescript zig""",
    "frontend_framework": "angular ember next.js react solid svelte vue",
    "backend_framework": "django express fastapi flask laravel rails spring",
    "ml_framework": "jax keras pytorch tensorflow",
    "cloud": """aws azure digitalocean fly.io gcp google_cloud heroku hetzner linode netlify render
        vercel""",
    "editor": """atom cursor emacs helix intellij nano neovim pycharm sublime vim visual_studio
        vs_code vscode zed""",
    "ci": "buildkite circleci github_actions gitlab_ci jenkins teamcity travis",
    "forge": "bitbucket codeberg gitea github gitlab",
    "vcs": "git mercurial perforce subversion svn",
    "tracker": "asana clickup jira linear trello youtrack",
    "chat": "discord mattermost microsoft_teams slack teams zulip",
    "wiki": "confluence evernote notion obsidian onenote",
    "browser": "brave chrome edge firefox safari vivaldi",
    "os": "arch debian fedora linux macos nixos ubuntu windows",
    "shell": "bash fish nushell zsh",
    "phone": "android fairphone iphone oneplus pixel samsung",
    "music_service": "apple_music deezer spotify tidal youtube_music",
    "installer": "conda pdm pip pipenv poetry uv",
    "packager": "bun npm pnpm yarn",
    "bundler": "esbuild parcel rollup vite webpack",
    "build_tool": "bazel gradle maven",
    "test_runner": "jasmine jest mocha vitest",
    "browser_driver": "cypress playwright puppeteer selenium",
    "linter": "flake8 pylint ruff",
    "proxy": "apache caddy haproxy nginx traefik",
    "monitoring": "datadog grafana honeycomb new_relic splunk",
    "provisioner": "cloudformation opentofu pulumi terraform",
    "protocol": "graphql grpc rest soap",
    "payment_provider": "adyen braintree paddle paypal stripe",
    "identity_provider": "auth0 clerk cognito keycloak okta",
    "indentation": "spaces tabs",
    "drink": "coffee decaf espresso matcha tea",
}
_KIND = {
    name.replace("_", " "): kind
    for kind, names in _ALTERNATIVES.items()
    for name in word_set(names)
}
_VERSION = re.compile(r" v?\d[\d.]*$")


def kind_of(name: str) -> str | None:
    """The "database" of "Postgres" and "Postgres 16"."""
    return _KIND.get(_VERSION.sub("", name.lower()))


def product_of(name: str) -> str | None:
    """The "python" of "Python 3.12", if the name has a version."""
    product, versions = _VERSION.subn("", name.lower())
    return product if versions else None
