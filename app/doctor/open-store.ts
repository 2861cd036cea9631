// The doctor's child process. It opens the store in the folder that it is given, or says why not.
import { messageOf } from '../../protocol/errors.js';
import { Store } from '../../runtime/store/store.js';

Store.open(process.argv[2] ?? '')
  .then((store) => store.close())
  .catch((error: unknown) => {
    process.stdout.write(messageOf(error));
    process.exitCode = 1;
  });
