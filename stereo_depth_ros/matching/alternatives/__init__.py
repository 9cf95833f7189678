"""Every matcher but census SGM. None of this is imported unless the settings choose one."""
