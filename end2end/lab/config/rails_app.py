"""A Rails app whose database.yml is laid out as Rails 8 generates it, with the config merged in."""

import re

from lab.config.project import Project
from lab.harness import tools

RUBY = ["env", "RAILS_ENV=production", "SECRET_KEY_BASE=probe", "RUBYOPT=-W0"]
# DATABASE_URL gives the primary its address.
DEFAULT = """\
default: &default
  adapter: {adapter}
  pool: <%= ENV.fetch("RAILS_MAX_THREADS") {{ 5 }} %>
"""
ONE_DATABASE = """\
production:
  <<: *default
"""
FOUR_DATABASES = """\
production:
  primary: &primary_production
    <<: *default
    database: app_production
  cache:
    <<: *primary_production
    database: app_production_cache
  queue:
    <<: *primary_production
    database: app_production_queue
  cable:
    <<: *primary_production
    database: app_production_cable
"""
HEADING = re.compile(r"^( *\w+:)(?: &\w+)?\n", re.MULTILINE)


def merged(stock: str, snippet: str) -> str:
    """As a person would: each of the snippet's blocks goes at the end of the block of its name."""
    _, *parts = HEADING.split(snippet)
    added = dict(zip(parts[::2], parts[1::2], strict=True))
    headings = list(HEADING.finditer(stock))
    if unknown := added.keys() - {heading[1] for heading in headings}:
        raise ValueError(f"the app has no {unknown}")
    ends = [heading.start() for heading in headings[1:]] + [len(stock)]
    blocks = zip(headings, ends, strict=True)
    return "".join(stock[start.start() : end] + added.get(start[1], "") for start, end in blocks)


def write(project: Project, snippet: str, stock: str = FOUR_DATABASES) -> None:
    tools.debian("ruby-activerecord", "ruby-railties", "ruby-pg", "ruby-mysql2", "puma")
    default = DEFAULT.format(adapter="mysql2" if project.is_on_mysql else "postgresql")
    project.write("config/database.yml", default + merged(stock, snippet))
    for initializer in filter(project.has, ["rails-query-timeout", "rails-release"]):
        project.write(f"config/initializers/{initializer}.rb", project.code(initializer))
    project.write_probe("app.rb", "rails-app.rb")
