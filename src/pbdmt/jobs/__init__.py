"""Running one spec, and the jobs that need more than a spec and its inputs."""
