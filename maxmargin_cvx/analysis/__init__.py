"""Questions asked of problems and solutions, through the public interface alone."""
