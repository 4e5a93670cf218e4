"""Run a real Neo4j in the foreground, from its makers' Maven artifact. Needs Java 17 or later, and Maven."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build" / "neo4j"


def classpath() -> str:
    listing = BUILD / "classpath.txt"
    if not listing.exists():
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"
        subprocess.run(["mvn", "-q", "-B", "-f", HERE / "pom.xml", goal, f"-Dmdep.outputFile={listing}"], check=True)
    return listing.read_text()


def main() -> None:
    if len(os.environ.get("NEO4J_PASSWORD", "")) < 8:
        sys.exit("Set NEO4J_PASSWORD to eight characters or more.")
    opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")]
    data, port = os.environ.get("NEO4J_DATA", str(BUILD / "data")), os.environ.get("NEO4J_PORT", "7687")
    os.execvp("java", ["java", "-Xmx2g", *opens, "-cp", classpath(), str(HERE / "Server.java"), data, port])


if __name__ == "__main__":
    main()
