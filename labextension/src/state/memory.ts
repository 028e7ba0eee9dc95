/** Small values that outlast a reload. */
export interface Memory {
  recall<T>(key: string): T | undefined;
  remember(key: string, value: unknown): void;
}

/** `scope` tells apart the servers of one origin. A browser that refuses storage just forgets. */
export function browserMemory(scope: string): Memory {
  const nameOf = (key: string) => `jupyter-profiler:${scope}:${key}`;
  return {
    recall(key) {
      try {
        return JSON.parse(localStorage.getItem(nameOf(key)) ?? '');
      } catch {
        return undefined;
      }
    },
    remember(key, value) {
      try {
        localStorage.setItem(nameOf(key), JSON.stringify(value));
      } catch (error) {
        console.warn(error);
      }
    }
  };
}
