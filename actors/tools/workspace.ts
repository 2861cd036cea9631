/** The one folder that a task's tools may touch. */
export class Workspace {
  constructor(readonly root: string) {}
}
