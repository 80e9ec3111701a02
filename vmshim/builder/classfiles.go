package builder

import "classfs/jar"

// classFiles reads classes from jars, which it keeps open. It holds nil for what is no jar.
type classFiles map[string]*jar.DiskFile

// find returns the class file from the first of these jars that has it.
func (files classFiles) find(paths []string, name string) []byte {
	for _, path := range paths {
		file, known := files[path]
		if !known {
			file, _ = jar.OpenFile(path)
			files[path] = file
		}
		if file != nil && file.Lookup(name+".class") != nil {
			return jar.ReadClass(file.Lookup(name + ".class"))
		}
	}
	return nil
}

// supertypes is a [classlist.Supertypes].
func (files classFiles) supertypes(path, name string) []string {
	class, err := jar.ParseClass(files.find([]string{path}, name))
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
