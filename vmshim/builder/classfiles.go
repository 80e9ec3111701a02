package builder

import "classfs/jar"

// classFiles reads classes from jars, which it keeps open. It holds nil for what is no jar.
type classFiles map[string]*jar.DiskFile

// supertypes is a [classlist.Supertypes].
func (files classFiles) supertypes(path, name string) []string {
	file, known := files[path]
	if !known {
		file, _ = jar.OpenFile(path)
		files[path] = file
	}
	if file == nil {
		return nil
	}
	class, err := jar.ParseClass(readClass(file.Lookup(name + ".class")))
	if err != nil || class.Name != name {
		return nil
	}
	return append([]string{class.Super}, class.Interfaces...)
}

func (files classFiles) close() {
	for _, file := range files {
		if file != nil {
			_ = file.Close() // it was only read
		}
	}
}

// readClass returns nothing for an entry that is nil or that the JVM could not load.
func readClass(e *jar.Entry) []byte {
	if e == nil {
		return nil
	}
	content, _ := e.ReadAll(16 << 20)
	return content
}
